package web_test

import (
	"context"
	"log"
	"net/http"

	"github.com/tandem-platform/tandem/runtime/web"
)

func Example() {
	ctx := context.Background()
	listener, err := web.Listen(ctx, ":8080")
	if err != nil {
		log.Fatal(err)
	}
	log.Fatal(web.Serve(ctx, listener, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		web.WriteJSON(w, http.StatusOK, map[string]bool{"open": true})
	})))
}
