// Package rest is the administrators' API.
package rest

import (
	"net/http"

	"github.com/tandem-platform/tandem/apps/geofence/internal/remote"
)

// New returns the handler of all under /api/.
func New(*remote.System) http.Handler { return http.NotFoundHandler() }
