package catalog

import "limbus/pipeline/compare/iris"

var irisComparators = []Listing{
	{Name: "hamming", About: "the code's lowest fraction of differing bits over shifts, however few were compared", make: iris.Hamming},
	{Name: "registration", About: "the peak of the strips' phase correlation", make: iris.Registration},
	{Name: "weighted-euclidean", About: "Gabor amplitudes by block, weighted by their variance; learns", make: iris.WeightedEuclidean},
	{Name: "elastic-graph", About: "a graph of Gabor jets that may deform", make: iris.ElasticGraph},
	{Name: "svm", About: "a linear SVM on where two codes agree; learns", make: iris.SVM},
	{Name: "deep-pca", Argument: "[FILE.onnx]", About: "principal components of an ImageNet network's view of the iris; learns", make: iris.DeepPCA},
	{Name: "convnet", About: "the review's CNN on the iris as it is", make: iris.Network("convnet", false)},
	{Name: "fuzzy-convnet", About: "the same on fuzzified images", make: iris.Network("fuzzy-convnet", true)},
	{Name: "capsule", About: "the review's capsule network on the iris as it is", make: iris.Network("capsule", false)},
	{Name: "fuzzy-capsule", About: "the same on fuzzified images", make: iris.Network("fuzzy-capsule", true)},
}
