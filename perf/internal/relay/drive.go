package relay

import (
	"bufio"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"time"

	"github.com/tandem-platform/tandem/apps/launch"
	"github.com/tandem-platform/tandem/apps/load"
	"github.com/tandem-platform/tandem/transport/rawio"
)

// window is how many updates may be unacked: as many as Tandem's client allows.
const window = 4 << 20 / updateBytes

// Dial connects to a process that may still be starting.
func Dial(ctx context.Context, address string) (conn net.Conn, err error) {
	err = launch.Await(ctx, address, func(ctx context.Context) error {
		conn, err = new(net.Dialer).DialContext(ctx, "tcp", address)
		return err
	})
	return rawio.Wrap(conn), err
}

// Measure starts the nodes, as "program relay-backup" and "program relay-primary", and drives them.
func Measure(ctx context.Context, program string, keys uint64, run *load.Run) error {
	dir, err := os.MkdirTemp("", "relay-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	group, ctx := launch.NewGroup(ctx, os.Stderr)
	addresses, err := group.Addresses(2)
	if err == nil {
		_, err = group.Start("backup", nil, program, "relay-backup", addresses[1], filepath.Join(dir, "backup"))
	}
	if err == nil {
		_, err = group.Start("primary", nil, program, "relay-primary", addresses[0], filepath.Join(dir, "primary"), addresses[1])
	}
	var conn net.Conn
	if err == nil {
		conn, err = Dial(ctx, addresses[0])
	}
	if err == nil {
		defer conn.Close()
		err = drive(ctx, conn, keys, run)
	}
	group.Close()
	return err
}

func drive(ctx context.Context, conn net.Conn, keys uint64, run *load.Run) error {
	progressed := make(chan struct{}, 1)
	go func() {
		defer close(progressed)
		acks, ack := bufio.NewReader(conn), make([]byte, ackBytes)
		for _, err := io.ReadFull(acks, ack); err == nil; _, err = io.ReadFull(acks, ack) {
			run.Acked(binary.LittleEndian.Uint64(ack))
			select {
			case progressed <- struct{}{}:
			default:
			}
		}
	}()
	awaitAcks := func(unacked uint64) error {
		for p := run.Progress(); p.Sent > p.Acked+unacked; p = run.Progress() {
			if _, open := <-progressed; !open {
				return fmt.Errorf("the relay hung up with %d updates unacked", p.Sent-p.Acked)
			}
		}
		return nil
	}
	var batch []byte
	err := run.Drive(ctx, func(i uint64, due time.Time) error {
		batch = binary.LittleEndian.AppendUint64(batch, i*2_654_435_761%keys) // a prime, to scatter them
		batch = append(binary.LittleEndian.AppendUint64(batch, uint64(due.UnixNano())), make([]byte, updateBytes-16)...)
		return nil
	}, func() error {
		if _, err := conn.Write(batch); err != nil {
			return err
		}
		batch = batch[:0]
		return awaitAcks(window)
	})
	if err != nil {
		return err
	}
	return awaitAcks(0)
}
