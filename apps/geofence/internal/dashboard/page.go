package dashboard

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"embed"
	"errors"
	"fmt"
	"net/http"
	"path"
	"regexp"
	"strings"
	"time"
)

//go:embed page
var page embed.FS

// The system's own table is not used: on Windows it may call a script plain text.
var mediaTypes = map[string]string{
	".html": "text/html; charset=utf-8",
	".css":  "text/css; charset=utf-8",
	".js":   "text/javascript; charset=utf-8",
	".svg":  "image/svg+xml",
}

// pageFiles has browsers ask each time whether a file has changed, so that an upgrade never mixes two versions.
func pageFiles() http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		name := cmp.Or(strings.TrimPrefix(r.URL.Path, "/"), "index.html")
		content, err := page.ReadFile("page/" + name)
		if err != nil {
			refuse(w, http.StatusNotFound, errors.New("there is no such page"))
			return
		}
		w.Header().Set("Content-Type", cmp.Or(mediaTypes[path.Ext(name)], "text/plain; charset=utf-8"))
		w.Header().Set("Cache-Control", "no-cache")
		w.Header().Set("ETag", fmt.Sprintf(`"%.12x"`, sha256.Sum256(content)))
		http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(content))
	})
}

var tilesOrigin = regexp.MustCompile(`^((?i:https?)://[A-Za-z0-9.-]+(?::[0-9]+)?)/`)

// CheckTiles returns an error for a Config.Tiles that the page could not use.
func CheckTiles(tiles string) error {
	if tiles == "" {
		return nil
	} else if !tilesOrigin.MatchString(tiles) {
		return errors.New("it must start with http:// or https:// and one host, as in https://tiles.example.com/{z}/{x}/{y}.png")
	}
	for _, field := range []string{"{z}", "{x}", "{y}"} {
		if !strings.Contains(tiles, field) {
			return fmt.Errorf("it has no %s", field)
		}
	}
	return nil
}

func withPolicy(tiles string, next http.Handler) http.Handler {
	images := "'self'"
	if match := tilesOrigin.FindStringSubmatch(tiles); match != nil {
		images += " " + match[1]
	}
	policy := "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src " + images +
		"; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", policy)
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("X-Frame-Options", "DENY")
		w.Header().Set("Referrer-Policy", "strict-origin") // public tile servers ask for one
		w.Header().Set("Cache-Control", "no-store")
		next.ServeHTTP(w, r)
	})
}
