// Package shipping has only tests, of what Tandem hands to its users as a whole:
// the archives, "go install", the systemd units, and the recorded API.
package shipping
