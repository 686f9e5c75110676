//go:build !unix

package lobby

import "math"

func openFileLimit() int { return math.MaxInt32 }
