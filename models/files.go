package models

import (
	"crypto/sha256"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

//go:embed finder.onnx segmenter.onnx screener.onnx encoder.onnx deep-encoder.onnx *.json
var embedded embed.FS

// Read returns a model or a calibration: from the folder dir if it is there, or else the embedded one.
func Read(dir, name string) ([]byte, error) { return ReadOver(embedded, dir, name) }

// ReadOver is Read with other embedded files.
func ReadOver(embedded embed.FS, dir, name string) ([]byte, error) {
	if dir != "" {
		if _, err := os.Stat(dir); err != nil {
			return nil, fmt.Errorf("models folder: %w", err)
		}
		if data, err := os.ReadFile(filepath.Join(dir, name)); !errors.Is(err, fs.ErrNotExist) {
			return data, err
		}
	}
	return embedded.ReadFile(name)
}

// Digest names a model by its content.
func Digest(onnx []byte) string {
	sum := sha256.Sum256(onnx)
	return fmt.Sprintf("%x", sum[:4])
}
