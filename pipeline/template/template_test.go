package template

import (
	"bytes"
	"fmt"
	"log/slog"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestStoredFormRoundTrips(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := Template{Version: rapid.StringN(0, 40, 255).Draw(t, "version")}
		column := rapid.IntRange(0, Columns-1).Draw(t, "column")
		want.Code[column], want.Mask[column] = rapid.Uint64().Draw(t, "code"), rapid.Uint64().Draw(t, "mask")
		want.Periocular = append(want.Periocular, rapid.SliceOf(rapid.Int8()).Draw(t, "periocular")...)
		data, err := want.MarshalBinary()
		var got Template
		if err != nil || got.UnmarshalBinary(data) != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("changed on the way: %v", err)
		}
	})
}

func FuzzUnmarshal(f *testing.F) {
	whole, _ := Template{Version: "v", Periocular: []int8{-1}}.MarshalBinary()
	f.Add(whole)
	f.Add(whole[:100])
	f.Add([]byte{})
	f.Fuzz(func(t *testing.T, data []byte) {
		var parsed Template
		if parsed.UnmarshalBinary(data) != nil {
			return
		}
		if again, err := parsed.MarshalBinary(); err != nil || !bytes.Equal(again, data) {
			t.Errorf("accepted bytes that it does not write: %v", err)
		}
	})
}

func TestTurned(t *testing.T) {
	var c Iris
	c.Code[5], c.Mask[5] = 1, 3
	if turned := c.Turned(7); turned.Code[Columns-2] != 1 || turned.Mask[Columns-2] != 3 || turned.Turned(-7) != c {
		t.Error("column 5 is not at -2 after turning by 7, or does not come back")
	}
}

func TestNeverPrinted(t *testing.T) {
	secret := Template{Version: "v", Periocular: []int8{111}}
	secret.Code[0] = 987654321
	var out strings.Builder
	fmt.Fprintf(&out, "%v %+v %#v %d", secret, &secret, []Template{secret}, secret.Iris)
	slog.New(slog.NewJSONHandler(&out, &slog.HandlerOptions{ReplaceAttr: func(_ []string, a slog.Attr) slog.Attr {
		if a.Key == slog.TimeKey {
			return slog.Attr{}
		}
		return a
	}})).Info("m", "t", secret, "p", &secret)
	if text := out.String(); strings.Contains(text, "987654321") || strings.Contains(text, "111") {
		t.Errorf("leaked: %s", text)
	}
}
