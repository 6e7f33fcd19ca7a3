// Package texture holds the first and last steps that all fixed-filter codes share: freeing a strip of its
// lighting, and turning a filter's responses into bits.
package texture

import (
	"math"

	"limbus/pipeline/unwrap"
)

// The filters are coarse enough to work on a strip of half the size.
const Rows, Columns = unwrap.Rows / 2, unwrap.Columns / 2

// A Ring holds one value for each angle.
type Ring [Columns]float32

// A Grid holds the rings from the pupil to the limbus.
type Grid [Rows]Ring

// Texture is the iris's detail, freed of lighting, and zero where it is hidden.
type Texture struct{ Detail, Visible Grid }

// clipAt bounds detail, in multiples of its mean size, so that a lash or glint
// that the mask missed cannot decide all the bits around it.
const clipAt = 2.5

// lightReach is how many columns to each side the local brightness is taken over.
const lightReach = 10

// New returns the texture of a strip.
func New(s *unwrap.Strip) *Texture {
	t := new(Texture)
	var size, area float32
	for y := range Rows {
		detail, visible := &t.Detail[y], &t.Visible[y]
		grey := pool(s, y, visible)
		light, seen := runningSum(&grey), runningSum(visible)
		for x := range detail {
			const pedestal = 4
			usual := light[x] / max(seen[x], 1e-3)
			detail[x] = (grey[x] - usual*visible[x]) / (usual + pedestal)
			size += abs(detail[x])
			area += visible[x]
		}
	}
	limit := clipAt * size / max(area, 1)
	for y := range Rows {
		for x, v := range &t.Detail[y] {
			if abs(v) > limit {
				t.Detail[y][x] = float32(math.Copysign(float64(limit), float64(v)))
			}
		}
	}
	return t
}

// pool halves two rows of the strip into their visibility and their grey levels times that.
func pool(s *unwrap.Strip, y int, visible *Ring) (grey Ring) {
	for row := 2 * y; row < 2*y+2; row++ {
		pixels := s.Pixels.Row(row)
		for x, v := range s.Visible.Row(row) {
			grey[x/2] += v * pixels[x] / 4
			visible[x/2] += v / 4
		}
	}
	return grey
}

// runningSum adds up the values within lightReach of each angle.
func runningSum(r *Ring) (sums Ring) {
	var sum float64
	for x := -lightReach; x <= lightReach; x++ {
		sum += float64(r[(x+Columns)%Columns])
	}
	for x := range sums {
		sums[x] = float32(sum)
		sum += float64(r[(x+lightReach+1)%Columns] - r[(x-lightReach+Columns)%Columns])
	}
	return sums
}

// Place returns the row, to a fraction, of ring n out of so many. The rings share the iris evenly, but for its
// outer eighth, which is smooth and often hidden.
func Place(n, rings int) float64 {
	const innermost, outermost = 0.02, 0.88
	return (innermost+(outermost-innermost)*(float64(n)+0.5)/float64(rings))*Rows - 0.5
}

func abs(v float32) float32 { return max(v, -v) }
