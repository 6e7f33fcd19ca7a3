package capture

import (
	"bytes"
	"encoding/binary"
	"errors"
	"image"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gocv.io/x/gocv"
)

const testW, testH = 96, 64

func ramp(x, y int) int { return x + 2*y + 20 }

// encode writes the ramp, times gain, in the last channel of a file.
func encode(t testing.TB, ext string, kind gocv.MatType, gain int) []byte {
	t.Helper()
	mat := gocv.Zeros(testH, testW, kind)
	defer mat.Close() //nolint:errcheck // only frees it
	for i := range testW * testH {
		at, v := (i+1)*mat.Channels()-1, ramp(i%testW, i/testW)*gain
		if kind&7 == gocv.MatTypeCV8U {
			samples, _ := mat.DataPtrUint8()
			samples[at] = uint8(v)
		} else {
			samples, _ := mat.DataPtrUint16()
			samples[at] = uint16(v)
		}
	}
	buf, err := gocv.IMEncode(gocv.FileExt(ext), mat)
	if err != nil {
		t.Fatal(err)
	}
	defer buf.Close()
	return bytes.Clone(buf.GetBytes())
}

func checkRamp(t *testing.T, img *image.Gray) {
	t.Helper()
	if img.Rect != image.Rect(0, 0, testW, testH) {
		t.Fatalf("bounds %v", img.Rect)
	}
	for i, v := range img.Pix {
		if want := ramp(i%testW, i/testW); int(v) < want-6 || int(v) > want+6 {
			t.Fatalf("pixel %d is %d, want %d", i, v, want)
		}
	}
}

var extensions = []string{".png", ".jpg", ".bmp", ".tif", ".pnm", ".jp2"}

func TestDecodeReadsEveryFormatAndDepth(t *testing.T) {
	for _, ext := range extensions {
		for _, c := range []struct {
			name string
			kind gocv.MatType
			gain int
		}{
			{"grey", gocv.MatTypeCV8UC1, 1}, {"colour", gocv.MatTypeCV8UC3, 1},
			{"10-bit", gocv.MatTypeCV16UC1, 4}, {"12-bit", gocv.MatTypeCV16UC1, 16},
			{"16-bit", gocv.MatTypeCV16UC1, 257}, {"16-bit colour", gocv.MatTypeCV16UC3, 257},
		} {
			if c.gain > 1 && (ext == ".jpg" || ext == ".bmp") {
				continue
			}
			t.Run(ext+" "+c.name, func(t *testing.T) {
				img, err := Decode(encode(t, ext, c.kind, c.gain))
				if err != nil {
					t.Fatal(err)
				}
				checkRamp(t, img)
			})
		}
	}
}

// rotatedJPEG asks for a quarter turn clockwise. Its EXIF segment holds an
// end-of-image marker, as one with a thumbnail does.
func rotatedJPEG(t *testing.T) []byte {
	t.Helper()
	exif := "Exif\x00\x00MM\x00*\x00\x00\x00\x08\x00\x01\x01\x12\x00\x03\x00\x00\x00\x01\x00\x06\x00\x00\x00\x00\x00\x00\xff\xd9"
	return slices.Concat([]byte{0xff, 0xd8, 0xff, 0xe1, 0, byte(len(exif) + 2)}, []byte(exif), encode(t, ".jpg", gocv.MatTypeCV8UC1, 1)[2:])
}

func TestDecodeTurnsAnImageUpright(t *testing.T) {
	img, err := Decode(append(rotatedJPEG(t), "a trailer, as phones write"...))
	if err != nil {
		t.Fatal(err)
	}
	if img.Rect.Dx() != testH || img.GrayAt(testH-1, 0).Y > 26 {
		t.Errorf("bounds %v, top right %v", img.Rect, img.GrayAt(testH-1, 0))
	}
}

func TestDecodeRefusesCutOffFiles(t *testing.T) {
	files := map[string][]byte{"exif": rotatedJPEG(t)}
	for _, ext := range extensions {
		files[ext] = encode(t, ext, gocv.MatTypeCV8UC1, 1)
	}
	for name, data := range files {
		for _, n := range []int{12, len(data) / 2, len(data) * 9 / 10} {
			if _, err := Decode(data[:n]); !errors.Is(err, ErrDamaged) {
				t.Errorf("%s cut at %d of %d: %v", name, n, len(data), err)
			}
		}
	}
}

func TestReadImageNamesTheFileAndTheCause(t *testing.T) {
	dir := t.TempDir()
	bomb := encode(t, ".png", gocv.MatTypeCV8UC1, 1)
	binary.BigEndian.PutUint64(bomb[16:], 0xffffffff_ffffffff)
	for name, data := range map[string][]byte{"empty": nil, "text": []byte("hello"), "bomb": bomb, "huge": nil, "pgm": []byte("P5\n# c\n30000 30000\n255\n")} {
		if err := os.WriteFile(filepath.Join(dir, name), data, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.Truncate(filepath.Join(dir, "huge"), 1<<32); err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]error{"empty": ErrEmpty, "text": ErrFormat, "bomb": ErrOversized, "huge": ErrOversized, "pgm": ErrOversized, "absent": os.ErrNotExist} {
		path := filepath.Join(dir, name)
		if _, err := ReadImage(path); !errors.Is(err, want) || strings.Count(err.Error(), path) != 1 {
			t.Errorf("%s: %v, want %v", name, err, want)
		}
	}
}

func FuzzDecode(f *testing.F) {
	for _, ext := range extensions {
		f.Add(encode(f, ext, gocv.MatTypeCV8UC1, 1))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if img, err := Decode(data); err == nil && (len(img.Pix) == 0 || len(img.Pix) > MaxPixels) {
			t.Errorf("decoded %d pixels", len(img.Pix))
		}
	})
}
