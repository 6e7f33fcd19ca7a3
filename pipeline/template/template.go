// Package template defines what is kept of an eye, and its stored form.
package template

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math"
	"math/bits"
)

// An iris code has so many angles, and so many bits.
const (
	Columns = 128
	Size    = 64 * Columns
)

// Iris is a binary iris code. Each angle has one word, so a rotation is an offset.
type Iris struct {
	Code [Columns]uint64
	// Mask has a bit set where the code's bit is usable.
	Mask [Columns]uint64
}

// Bits counts the usable bits.
func (c *Iris) Bits() (n int) {
	for _, word := range &c.Mask {
		n += bits.OnesCount64(word)
	}
	return n
}

// Turned returns the code whose column i is c's column i+by.
func (c *Iris) Turned(by int) (turned Iris) {
	by = (by%Columns + Columns) % Columns
	copy(turned.Code[copy(turned.Code[:], c.Code[by:]):], c.Code[:by])
	copy(turned.Mask[copy(turned.Mask[:], c.Mask[by:]):], c.Mask[:by])
	return turned
}

// Format prints no bits, whatever the verb: codes must not reach a log.
func (Iris) Format(f fmt.State, _ rune) { _, _ = io.WriteString(f, redacted) }

// LogValue keeps the bits out of structured logs.
func (Iris) LogValue() slog.Value { return slog.StringValue(redacted) }

const redacted = "[template]"

// Template is the features of one eye. It prints and logs as a placeholder.
type Template struct {
	// Version names what made the template. Unlike versions are never compared.
	Version string
	Iris
	// Periocular describes the skin, lids and brow: a Map, or the vector of an owner's model. It is nil when not computed.
	Periocular []int8
	// Overlay is a probe's. It is not stored.
	Overlay Overlay
}

// Overlay is how much of the texture in a picture is not the iris's own, from 0 to 1.
type Overlay struct {
	All float64
	// Hard leaves sharp reflections out. Soft ones, a lens's print, dirt and a sensor's pattern are harder to see through.
	Hard float64
}

// Hardness is 0 for a sharp reflection, and 1 once an eighth of the overlay may be something else.
func (o Overlay) Hardness() float64 { return min(1, 8*o.Hard/max(o.All, 1e-9)) }

// Max returns the greater of each share.
func (o Overlay) Max(other Overlay) Overlay {
	return Overlay{max(o.All, other.All), max(o.Hard, other.Hard)}
}

// ErrMalformed is returned for bytes that are not a template.
var ErrMalformed = errors.New("malformed template")

const irisBytes = 2 * Columns * 8

// MarshalBinary returns the stored form: the version's length in a byte, the
// version, the code and the mask as little-endian words, then the periocular bytes.
func (t Template) MarshalBinary() ([]byte, error) {
	if len(t.Version) > math.MaxUint8 {
		return nil, fmt.Errorf("%w: version of %d bytes", ErrMalformed, len(t.Version))
	}
	data := make([]byte, 0, 1+len(t.Version)+irisBytes+len(t.Periocular))
	data = append(append(data, byte(len(t.Version))), t.Version...)
	for _, words := range [][]uint64{t.Code[:], t.Mask[:]} {
		for _, word := range words {
			data = binary.LittleEndian.AppendUint64(data, word)
		}
	}
	return binary.Append(data, binary.LittleEndian, t.Periocular)
}

// UnmarshalBinary reads the stored form. It keeps no reference to data.
func (t *Template) UnmarshalBinary(data []byte) error {
	if len(data) == 0 || len(data) < 1+int(data[0])+irisBytes {
		return fmt.Errorf("%w: %d bytes", ErrMalformed, len(data))
	}
	header := 1 + int(data[0])
	*t = Template{Version: string(data[1:header])}
	data = data[header:]
	for i := range Columns {
		t.Code[i] = binary.LittleEndian.Uint64(data[8*i:])
		t.Mask[i] = binary.LittleEndian.Uint64(data[8*(Columns+i):])
	}
	if data = data[irisBytes:]; len(data) == 0 {
		return nil
	}
	t.Periocular = make([]int8, len(data))
	_, err := binary.Decode(data, binary.LittleEndian, t.Periocular)
	return err
}
