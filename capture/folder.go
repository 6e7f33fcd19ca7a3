package capture

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"time"
)

var imageName = regexp.MustCompile(`(?i)^[^.].*\.(png|jpe?g|jpe|jfif|bmp|tiff?|p[gpn]m|jp2|j2[kc])$`)

// folder plays the images of one directory once, in name order.
type folder struct {
	dir   string
	names []string
}

func openFolder(dir string) (Source, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	f := &folder{dir: dir}
	for _, e := range entries {
		if !e.IsDir() && imageName.MatchString(e.Name()) {
			f.names = append(f.names, e.Name())
		}
	}
	return f, nil
}

// Next returns an unreadable image's name along with the error.
func (f *folder) Next(ctx context.Context, _ time.Time) (Frame, error) {
	if err := ctx.Err(); err != nil {
		return Frame{}, err
	}
	if len(f.names) == 0 {
		return Frame{}, io.EOF
	}
	name := f.names[0]
	f.names = f.names[1:]
	img, err := ReadImage(filepath.Join(f.dir, name))
	now := time.Now()
	return Frame{Image: img, At: now, Exposed: now, Name: name}, err
}

func (*folder) Kind() Kind   { return Folder }
func (*folder) Close() error { return nil }
