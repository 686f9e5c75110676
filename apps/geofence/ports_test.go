package main

import (
	"testing"

	"github.com/tandem-platform/tandem/apps/geofence/internal/dashboard"
	"github.com/tandem-platform/tandem/internal/testkit"
)

func TestTilesThatThePageCannotUseAreRefused(t *testing.T) {
	port := consolePort{tiles: "https://tiles.example.com/{z}/{x}.png"}
	testkit.ExpectError(t, port.open(t.Context(), new(servers), new(dashboard.Config)), "--tiles: it has no {y}")
}
