package texture

import "limbus/pipeline/template"

// A Response holds a filter's output at each column of the code.
type Response [template.Columns]float32

// MinCover is the least share of a filter that must lie on visible iris.
const MinCover = 0.6

// fragile is the response, as a share of its filter's mean size, below which a
// bit is masked because noise can flip it.
const fragile = 0.3

// Quantize writes the signs of a filter's parts, such as the real and the imaginary, to a bit each of every column,
// from bit first. Cover is the share of the filter that lay on visible iris.
func Quantize(iris *template.Iris, first int, cover *Response, parts ...*Response) {
	// A flat strip responds with rounding errors alone, which must not become bits.
	const faintest = 1e-4
	var sum, count float32
	for column, share := range cover {
		if share >= MinCover {
			var size float32
			for _, part := range parts {
				size += abs(part[column])
			}
			sum, count = sum+size, count+float32(len(parts))
		}
	}
	least := max(fragile*sum/max(count, 1), faintest)
	for i, part := range parts {
		bit := uint64(1) << (first + i)
		for column, v := range part {
			if v > 0 {
				iris.Code[column] |= bit
			}
			if cover[column] >= MinCover && abs(v) >= least {
				iris.Mask[column] |= bit
			}
		}
	}
}
