package capture

import (
	"errors"
	"fmt"
	"image"
	"strings"

	"gocv.io/x/gocv"
)

// stream is a blocking supply of frames, used by one goroutine.
type stream interface {
	read() (*image.Gray, error)
	close()
}

var errNoFrame = errors.New("the camera gives no frames")

// video is a stream from OpenCV.
type video struct {
	capture *gocv.VideoCapture
	mat     gocv.Mat
	depth   depth
}

func openVideo(c Config, kind Kind) (*video, error) {
	source, api := c.Source, gocv.VideoCaptureAny
	switch {
	case c.IsPipeline():
		source, api = withSink(source, kind), gocv.VideoCaptureGstreamer
	case kind == Camera:
		api = gocv.VideoCaptureV4L2
	}
	capture, err := gocv.VideoCaptureFileWithAPI(source, api)
	if err != nil {
		_ = capture.Close()
		return nil, fmt.Errorf("cannot open %q as a %s", c.Source, kind)
	}
	if api == gocv.VideoCaptureV4L2 {
		capture.Set(gocv.VideoCaptureFrameWidth, float64(c.Width))
		capture.Set(gocv.VideoCaptureFrameHeight, float64(c.Height))
	}
	return &video{capture: capture, mat: gocv.NewMat()}, nil
}

// withSink ends a pipeline with the appsink that OpenCV reads, unless it has one.
func withSink(pipeline string, kind Kind) string {
	if strings.Contains(pipeline, "appsink") {
		return pipeline
	}
	return fmt.Sprintf("%s ! videoconvert ! appsink max-buffers=1 drop=%t", pipeline, kind == Camera)
}

func (v *video) read() (*image.Gray, error) {
	if !v.capture.Read(&v.mat) || v.mat.Empty() {
		return nil, errNoFrame
	}
	return toGray(&v.mat, &v.depth)
}

func (v *video) close() {
	_ = v.capture.Close()
	_ = v.mat.Close()
}
