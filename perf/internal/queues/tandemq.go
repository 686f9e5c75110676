package queues

import (
	"context"

	"github.com/tandem-platform/tandem/internal/launch"
)

// server is tandemq's primary.
type server struct {
	*launch.Node
	http, kestrel, sqs string
}

func (s *server) asKestrel() broker { return kestrel(s.kestrel) }
func (s *server) asSQS() broker     { return sqs(s.sqs) }

// onTandemq starts a system that is one of tandemq's protocols.
func onTandemq(paired bool, protocol func(*server) broker) func(context.Context, *site) (broker, error) {
	return func(ctx context.Context, s *site) (broker, error) {
		server, err := s.startTandemq(ctx, paired)
		if err != nil {
			return nil, err
		}
		return protocol(server), nil
	}
}

func (s *site) startTandemq(ctx context.Context, paired bool) (*server, error) {
	var servers [2]*server
	var places [2]launch.Place
	for i := range places {
		at := &server{http: s.group.Address(), kestrel: s.group.Address(), sqs: s.group.Address()}
		servers[i] = at
		places[i] = s.group.Place(s.tandemq, "serve", "--http", at.http, "--kestrel", at.kestrel, "--sqs", at.sqs)
	}
	var err error
	if !paired {
		servers[0].Node, err = s.group.StartAlone(ctx, "q", s.dir, places[0].Command...)
		return servers[0], err
	}
	pair := s.group.NewPairAt("q", s.dir, places)
	if err := pair.Start(ctx); err != nil {
		return nil, err
	}
	servers[0].Node, servers[1].Node = pair[0], pair[1]
	primary, _, err := pair.Roles(ctx)
	if primary == pair[1] {
		return servers[1], err
	}
	return servers[0], err
}
