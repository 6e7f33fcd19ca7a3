package capture

import (
	"bytes"
	"encoding/binary"
	"regexp"
	"strconv"
)

// OpenCV allocates whatever a header asks for, and fills the missing part of a
// cut-off JPEG with grey, so each file is measured before OpenCV sees it.
// Go's image.DecodeConfig rejects BMP and TIFF variants that OpenCV reads.

var formats = []struct {
	magic string
	size  func(file) (w, h int64) // 0, 0 when cut off or damaged
}{
	{"\xff\xd8\xff", jpegSize},
	{"\x89PNG\r\n\x1a\n", pngSize},
	{"BM", bmpSize},
	{"II*\x00", tiffSize},
	{"MM\x00*", tiffSize},
	{"P2", pnmSize}, {"P3", pnmSize}, {"P5", pnmSize}, {"P6", pnmSize},
	{"\x00\x00\x00\x0cjP  ", jpeg2000Size},
	{jpeg2000Start, jpeg2000Size},
}

func measure(data []byte) (w, h int64, err error) {
	for _, f := range formats {
		if bytes.HasPrefix(data, []byte(f.magic)) {
			if w, h = f.size(data); w <= 0 || h <= 0 {
				return 0, 0, ErrDamaged
			}
			return w, h, nil
		}
	}
	return 0, 0, ErrFormat
}

// file reads numbers from an image file; those past its end are zero.
type file []byte

func (f file) u16(order binary.ByteOrder, at int64) int64 {
	if at+2 > int64(len(f)) {
		return 0
	}
	return int64(order.Uint16(f[at:]))
}

func (f file) u32(order binary.ByteOrder, at int64) int64 {
	if at+4 > int64(len(f)) {
		return 0
	}
	return int64(order.Uint32(f[at:]))
}

var big, little binary.ByteOrder = binary.BigEndian, binary.LittleEndian

// jpegSize follows the segments to the end-of-image marker. Searching for that
// marker would find the one of an EXIF thumbnail.
func jpegSize(f file) (w, h int64) {
	for at := int64(2); at < int64(len(f)); {
		skip := bytes.IndexByte(f[at:len(f)-1], 0xff)
		if skip < 0 {
			break
		}
		at += int64(skip) + 1
		switch marker := f[at]; {
		case marker == 0xd9:
			return w, h
		case marker <= 1, marker == 0xff, marker >= 0xd0 && marker <= 0xd8: // no length follows
		default:
			if w == 0 && marker&0xf0 == 0xc0 && marker != 0xc4 && marker != 0xc8 && marker != 0xcc { // start of frame
				w, h = f.u16(big, at+6), f.u16(big, at+4)
			}
			at += 1 + f.u16(big, at+1)
		}
	}
	return 0, 0
}

func pngSize(f file) (w, h int64) {
	w, h = f.u32(big, 16), f.u32(big, 20)
	if w > MaxPixels/max(h, 1) || bytes.LastIndex(f, []byte("IEND")) > 0 {
		return w, h
	}
	return 0, 0
}

func bmpSize(f file) (w, h int64) {
	if f.u32(little, 14) == 12 { // the OS/2 header
		return f.u16(little, 18), f.u16(little, 20)
	}
	h = f.u32(little, 22)
	return f.u32(little, 18), min(h, 1<<32-h) // negative when stored top down
}

func tiffSize(f file) (w, h int64) {
	const widthTag, heightTag, shortType = 256, 257, 3
	order := big
	if f[0] == 'I' {
		order = little
	}
	directory := f.u32(order, 4)
	for i := range f.u16(order, directory) {
		entry := directory + 2 + 12*i
		value := f.u32(order, entry+8)
		if f.u16(order, entry+2) == shortType {
			value = f.u16(order, entry+8)
		}
		switch f.u16(order, entry) {
		case widthTag:
			w = max(w, value)
		case heightTag:
			h = max(h, value)
		}
	}
	return w, h
}

var pnmHeader = regexp.MustCompile(`^P.(?:\s|#.*\n)+(\d{1,18})(?:\s|#.*\n)+(\d{1,18})\s`)

func pnmSize(f file) (w, h int64) {
	m := pnmHeader.FindSubmatch(f[:min(len(f), 4096)])
	if m == nil {
		return 0, 0
	}
	w, _ = strconv.ParseInt(string(m[1]), 10, 64) // 18 digits always parse
	h, _ = strconv.ParseInt(string(m[2]), 10, 64)
	return w, h
}

const jpeg2000Start = "\xff\x4f\xff\x51" // start of codestream, then its size segment

func jpeg2000Size(f file) (w, h int64) {
	at := int64(bytes.Index(f, []byte(jpeg2000Start)))
	if at < 0 || !bytes.Contains(f[at:], []byte("\xff\xd9")) {
		return 0, 0
	}
	return f.u32(big, at+8) - f.u32(big, at+16), f.u32(big, at+12) - f.u32(big, at+20)
}
