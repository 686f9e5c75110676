// Package outages has only tests: that no single message or reader takes down a pair of real processes.
package outages
