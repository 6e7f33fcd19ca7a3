package catalog

import "limbus/pipeline/compare/iris"

var irisComparators = []Listing{
	{Name: "hamming", About: "the code's lowest fraction of differing bits over shifts, however few were compared", make: iris.Hamming},
}
