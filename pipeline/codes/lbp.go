package codes

import "limbus/pipeline/texture"

// neighbours are the cells that a local binary pattern compares with its centre.
var neighbours = [...]struct{ x, y int }{{4, 0}, {3, 2}, {0, 2}, {-3, 2}, {-4, 0}, {-3, -2}, {0, -2}, {3, -2}}

// chunkedLBP cuts the image of local binary patterns into 8 chunks at each angle, and keeps the majority of each
// of a chunk's 8 pattern bits.
func chunkedLBP(t *texture.Texture, w *writer) {
	const chunks = 8
	grey := around(&t.Detail, binomial, 1)
	for _, n := range neighbours {
		var votes, cover texture.Grid
		for y := range grey {
			row := min(max(y+n.y, 0), texture.Rows-1)
			for x, centre := range &grey[y] {
				column := (x + n.x + texture.Columns) % texture.Columns
				cover[y][x] = min(t.Visible[y][x], t.Visible[row][column])
				const level = 1e-4 // Cells that differ by rounding alone abstain.
				switch rise := grey[row][column] - centre; {
				case rise > level:
					votes[y][x] = cover[y][x]
				case rise < -level:
					votes[y][x] = -cover[y][x]
				}
			}
		}
		w.rings(chunks, chunked(&cover), chunked(&votes))
	}
}

// chunked returns the mean of the 3×3 cells about each.
func chunked(g *texture.Grid) *texture.Grid {
	box := []float32{1. / 3, 1. / 3, 1. / 3}
	return across(around(g, box, 1), box, 1)
}
