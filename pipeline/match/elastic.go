package match

import (
	"math"
	"math/bits"
	"slices"

	"limbus/pipeline/template"
)

const (
	sectors       = 16
	sectorColumns = template.Columns / sectors
	// give is how many columns a sector may slip from the rigid rotation.
	give = 3
	// stiffness is the cost, in raw score, of one column's slip between neighbouring sectors.
	stiffness = 0.6
	// seam is the sector where the ring is cut open: straight up, under the lid.
	seam = sectors * 3 / 4
)

// elastic returns the raw score of two codes when each sector may slip a little from the rotation,
// and the bits compared without slip. An off-centre pupil or an oblique gaze turns one side of a
// strip against the other, which a rigid rotation cannot follow.
func elastic(a, b *template.Iris, rotation int) (score float64, compared int) {
	if a.Bits() < b.Bits() { // Sectors lie on a, so the choice must not be the caller's.
		a, b, rotation = b, a, -rotation
	}
	const slips = 2*give + 1
	var code, mask [template.Columns + slips - 1]uint64
	for i := range code {
		column := (i + rotation - give) & (template.Columns - 1)
		code[i], mask[i] = b.Code[column], b.Mask[column]
	}
	var surplus [sectors][slips]int // of agreeing over differing bits
	for sector := range sectors {
		at := sector * sectorColumns
		aCode, aMask := (*[sectorColumns]uint64)(a.Code[at:]), (*[sectorColumns]uint64)(a.Mask[at:])
		for slip := range slips {
			bCode, bMask := (*[sectorColumns]uint64)(code[at+slip:]), (*[sectorColumns]uint64)(mask[at+slip:])
			var n, differ int
			for k := range sectorColumns {
				usable := aMask[k] & bMask[k]
				n += bits.OnesCount64(usable)
				differ += bits.OnesCount64((aCode[k] ^ bCode[k]) & usable)
			}
			surplus[sector][slip] = n - 2*differ
			if slip == give {
				compared += n
			}
		}
	}
	if compared == 0 {
		return 0, 0
	}
	root := math.Sqrt(float64(compared))
	cost := int(stiffness*root + 0.5)
	var best [slips]int // of the paths that end at each slip
	for i := range sectors {
		before := best
		for slip, gain := range surplus[(seam+i)%sectors] {
			best[slip] = gain + max(before[slip], before[max(slip-1, 0)]-cost, before[min(slip+1, slips-1)]-cost)
		}
	}
	return float64(slices.Max(best[:])) / root, compared
}
