package secure_test

import (
	"fmt"

	"github.com/tandem-platform/tandem/transport/secure"
)

func ExampleScopes() {
	var scopes secure.Scopes
	err := scopes.UnmarshalText([]byte("read,write"))
	fmt.Println(scopes.Has(secure.Write), scopes.Has(secure.Admin), err)
	// Output: true false <nil>
}
