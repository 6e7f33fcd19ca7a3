// Package capture reads grey frames from image files, cameras, GStreamer
// pipelines, videos and folders.
package capture
