// Package secure gives a program the same encryption and authentication as Tandem's own servers and
// clients: TLS 1.3, certificates that name their holder's role, and tokens with scopes. A [Server]
// refuses to listen beyond loopback without them. docs/security.md is the manual.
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
