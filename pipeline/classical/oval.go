package classical

import (
	"gonum.org/v1/gonum/mat"

	"limbus/pipeline/eye"
	"limbus/pipeline/plane"
)

// An edgePoint is where a ray from a circle's centre meets a rising edge.
type edgePoint struct {
	direction
	offset float64 // outward from the circle, in cells
	weight float64
}

// edgePoints finds the steepest rise within reach of c along each ray. A rise
// over two cells of full or more gets the weight of its cell.
func edgePoints(v view, weight *plane.Plane, c eye.Circle, reach int, full float64) (points []edgePoint) {
	profile := make([]float64, 2*reach+5)
	rise := func(k int) float64 { return profile[k+1] - profile[k-1] }
	for _, d := range fineRays {
		for k := range profile {
			profile[k] = v.ray(c, d, c.R+float64(k-reach-2))
		}
		peak := 2
		for k := 3; k < len(profile)-2; k++ {
			if rise(k) > rise(peak) {
				peak = k
			}
		}
		before, top, after := rise(peak-1), rise(peak), rise(peak+1)
		if top > max(before, 0) && top >= after {
			offset := float64(peak-reach-2) + (after-before)/(2*(2*top-before-after))
			points = append(points, edgePoint{d, offset, min(top/full, 1) * v.with(weight).ray(c, d, c.R+offset)})
		}
	}
	return points
}

// stiffness says how firmly a fit keeps the centre where it was and the shape
// round, as a share of the weight of all its points.
type stiffness struct{ centre, oval float64 }

// fitOval fits a boundary near c to points, by least squares that come to
// ignore points farther from it than tolerance.
func fitOval(c eye.Circle, points []edgePoint, stiff stiffness, tolerance float64) eye.Boundary {
	const terms = 5
	fit := mat.NewVecDense(terms, nil)
	for _, slack := range [...]float64{3, 2, 1.5, 1, 1} {
		normal, moments := mat.NewSymDense(terms, nil), mat.NewVecDense(terms, nil)
		basis := mat.NewVecDense(terms, nil)
		for _, p := range points {
			copy(basis.RawVector().Data, []float64{1, p.cos, p.sin, p.cos*p.cos - p.sin*p.sin, 2 * p.sin * p.cos})
			miss := (p.offset - mat.Dot(basis, fit)) / (slack * tolerance)
			near := max(1-miss*miss, 0)
			normal.SymRankOne(normal, p.weight*near*near, basis)
			moments.AddScaledVec(moments, p.weight*near*near*p.offset, basis)
		}
		total := normal.At(0, 0)
		for i, k := range [terms]float64{0, stiff.centre, stiff.centre, stiff.oval, stiff.oval} {
			normal.SetSym(i, i, normal.At(i, i)+k*total)
		}
		var solver mat.Cholesky
		if !solver.Factorize(normal) || solver.SolveVecTo(fit, moments) != nil {
			return eye.Boundary{Circle: c}
		}
	}
	f := fit.RawVector().Data
	return eye.Boundary{Circle: eye.Circle{R: c.R + f[0], X: c.X + f[1], Y: c.Y + f[2]}, Cos2: f[3], Sin2: f[4]}
}
