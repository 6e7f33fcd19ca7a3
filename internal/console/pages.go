package console

import (
	"embed"
	"net/http"
	"path"
)

//go:embed web
var web embed.FS

// pages are the documents, by their paths.
var pages = map[string]string{"/": "web/console.html", "/kiosk": "web/kiosk.html"}

// routePages serves the embedded files to anyone, since they are the same on every terminal.
func (s *Server) routePages() {
	page := func(w http.ResponseWriter, r *http.Request) { http.ServeFileFS(w, r, web, pages[r.URL.Path]) }
	s.mux.HandleFunc("GET /{$}", page)
	s.mux.HandleFunc("GET /kiosk", page)
	s.mux.HandleFunc("GET /web/{file...}", func(w http.ResponseWriter, r *http.Request) {
		if path.Ext(r.URL.Path) == "" {
			http.NotFound(w, r) // a folder
			return
		}
		http.ServeFileFS(w, r, web, r.URL.Path)
	})
}
