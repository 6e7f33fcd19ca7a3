package catalog

import (
	"limbus/pipeline/compare"
	"limbus/pipeline/compare/region"
)

var periocularComparators = []Listing{
	{Name: "periocular", About: "the terminal's periocular descriptor, by cosine", make: compare.Periocular},
	{Name: "lbp", Argument: "DISTANCE", About: "periocular local binary patterns, by chi-squared (default), euclidean or cosine", make: region.LBP},
	{Name: "hog", Argument: "DISTANCE", About: "periocular histograms of gradients, by the same", make: region.HOG},
	{Name: "sift", About: "periocular SIFT keypoints whose pairs agree in angle and distance", make: region.SIFT},
	{Name: "layer", Argument: "FILE:LAYER:DISTANCE", About: "the periocular crop in one layer of an exported network", make: region.Layer},
}
