package match

import "limbus/pipeline/template"

const (
	// fewestBits is the least of a code worth comparing.
	fewestBits = 256
	// selfMatch is the false-match rate at which a code counts as matching its own far rotations.
	selfMatch = 1e-7
)

// Distinctive reports whether a code is safe to compare. An iris turned far is a stranger to
// itself. Skin, lids and smooth patches are not, and codes of such things resemble each other too.
func (s Scorer) Distinctive(c *template.Iris) bool {
	if c.Bits() < fewestBits {
		return false
	}
	for by := template.Columns/2 - MaxRotation; by > 2*MaxRotation; by -= rotations {
		turned := c.Turned(by)
		if raw, _ := rigid(c, &turned); s.Tail.share(s.Iris.Standardise(float64(raw))) < selfMatch {
			return false
		}
	}
	return true
}
