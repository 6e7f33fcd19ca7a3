package models

import _ "embed" // for the model

// Periocular is the truncated int8 ResNet that periocular.md describes.
//
//go:embed periocular.onnx
var Periocular []byte
