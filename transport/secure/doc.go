// Package secure is what Tandem's servers and clients share: TLS 1.3, tokens
// with scopes, and the refusal to listen beyond loopback without them. See
// docs/security.md.
//
// A program with an HTTP port of its own:
//
//	var flags secure.Flags
//	flags.AddServerFlags(set)
//	…
//	server, err := flags.Server(ctx, log)
//	listener, err := server.Listen(ctx, address)
//	mux.Handle("GET /healthz", health)
//	mux.Handle("POST /fixes", web.Require(server, secure.Write, fixes))
//	err = web.Serve(ctx, listener, mux)
//
// A client of nodes calls AddClientFlags, and then client.NewOptions. One
// program may do both, with one Flags.
package secure
