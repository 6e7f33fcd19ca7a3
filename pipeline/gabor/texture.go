package gabor

import (
	"math"

	"limbus/pipeline/unwrap"
)

// The wavelets are coarse enough to work on a strip of half the size.
const rows, columns = unwrap.Rows / 2, unwrap.Columns / 2

// A ring holds one value for each angle.
type ring [columns]float32

// texture is the iris's detail, freed of lighting, and zero where it is hidden.
type texture struct{ detail, visible [rows]ring }

// clipAt bounds detail, in multiples of its mean size, so that a lash or glint
// that the mask missed cannot decide all the bits around it.
const clipAt = 2.5

// lightReach is how many columns to each side the local brightness is taken over.
const lightReach = 10

func newTexture(s *unwrap.Strip) *texture {
	t := new(texture)
	var size, area float32
	for y := range rows {
		detail, visible := &t.detail[y], &t.visible[y]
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
	for y := range rows {
		for x, v := range &t.detail[y] {
			if abs(v) > limit {
				t.detail[y][x] = float32(math.Copysign(float64(limit), float64(v)))
			}
		}
	}
	return t
}

// pool halves two rows of the strip into their visibility and their grey levels times that.
func pool(s *unwrap.Strip, y int, visible *ring) (grey ring) {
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
func runningSum(r *ring) (sums ring) {
	var sum float64
	for x := -lightReach; x <= lightReach; x++ {
		sum += float64(r[(x+columns)%columns])
	}
	for x := range sums {
		sums[x] = float32(sum)
		sum += float64(r[(x+lightReach+1)%columns] - r[(x-lightReach+columns)%columns])
	}
	return sums
}
