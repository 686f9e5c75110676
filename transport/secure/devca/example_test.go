package devca_test

import (
	"fmt"
	"log"

	"github.com/tandem-platform/tandem/transport/secure"
	"github.com/tandem-platform/tandem/transport/secure/devca"
)

func Example() {
	authority, err := devca.Create("certs")
	if err != nil {
		log.Fatal(err)
	}
	files, err := authority.Issue("a", secure.Identity{Kind: secure.KindNode, Pair: "shop"}, "10.0.0.1")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("--tls-ca", files.CA, "--tls-cert", files.Cert, "--tls-key", files.Key)
}
