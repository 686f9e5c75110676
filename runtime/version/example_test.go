package version_test

import (
	"fmt"

	"github.com/tandem-platform/tandem/runtime/version"
)

func Example() {
	fmt.Println("shop", version.String(), "on Tandem", version.Tandem())
}
