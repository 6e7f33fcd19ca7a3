// Package encode turns a strip into an iris code with a network.
package encode

import (
	"slices"

	"limbus/models"
	"limbus/pipeline/plane"
	"limbus/pipeline/template"
	"limbus/pipeline/unwrap"
)

// Encoder is safe for concurrent use.
type Encoder struct{ Model *models.Session }

// Encode runs the network, which gives 64 values for each column.
// A value's sign is a bit, usable where the value is outside ±1.
func (e Encoder) Encode(s *unwrap.Strip) (code template.Iris, err error) {
	out, _, err := e.Model.Run(slices.Concat(s.Pixels.Pix, s.Visible.Pix), 1, 2, unwrap.Rows, unwrap.Columns)
	if err != nil {
		return code, err
	}
	rows, err := plane.Split(out, 64, template.Columns, 1)
	if err != nil {
		return code, err
	}
	for bit, row := range rows {
		for column, v := range row.Pix {
			var positive, negative uint64
			if v > 1 {
				positive = 1
			}
			if v < -1 {
				negative = 1
			}
			code.Code[column] |= positive << bit
			code.Mask[column] |= (positive | negative) << bit
		}
	}
	return code, nil
}
