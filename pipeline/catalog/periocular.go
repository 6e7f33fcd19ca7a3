package catalog

import "limbus/pipeline/compare"

var periocularComparators = []Listing{
	{Name: "periocular", About: "the terminal's periocular descriptor, by cosine", make: compare.Periocular},
}
