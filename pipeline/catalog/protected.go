package catalog

import "limbus/pipeline/compare/protect"

var protectedComparators = []Listing{
	{Name: "salted", About: "the code under a secret pad, which the key undoes", make: protect.Salted},
	{Name: "biohash", About: "the signs of secret projections of the code", make: protect.Biohashed},
	{Name: "non-invertible", About: "the code folded on itself, which no key undoes", make: protect.Folded},
	{Name: "fuzzy-commitment", About: "1 if the eye releases a key bound to the code, else 0", make: protect.Committed},
}
