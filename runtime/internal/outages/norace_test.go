//go:build linux && !race

package outages

const raceDetector = false
