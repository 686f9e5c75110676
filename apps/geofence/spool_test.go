package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/apps/geofence/internal/remote"
	"github.com/tandem-platform/tandem/internal/launch"
	"github.com/tandem-platform/tandem/internal/launch/launchtest"
	"github.com/tandem-platform/tandem/transport/client"
)

func TestAGatewayWithASpool(t *testing.T) {
	program := launchtest.Build(t, ".")
	for name, test := range map[string]func(*edge){
		"killed at random":   killedAtRandom,
		"a full spool":       fullSpool,
		"a full disk":        fullDisk,
		"fixes with no time": fixesWithNoTime,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(newEdge(t, program))
		})
	}
}

const edgeVehicles = 3000

// edge is a gateway with a spool, and a processor that has some vehicles and is down to begin with.
type edge struct {
	*testing.T
	ctx       context.Context
	group     *launch.Group
	program   string
	spool     string
	devices   string
	processor *launch.Node
}

func (e *edge) must(err error) {
	e.Helper()
	if err != nil {
		e.Fatal(err)
	}
}

func vehicle(number int) string { return fmt.Sprint("van-", number) }

func newEdge(t *testing.T, program string) *edge {
	e := &edge{T: t, program: program, spool: t.TempDir()}
	e.group, e.ctx = launchtest.NewGroup(t)
	addresses, err := e.group.Addresses(1)
	e.must(err)
	e.devices = addresses[0]
	e.processor, err = e.group.StartAlone(e.ctx, "processor", t.TempDir(), program, "processor", "--log-level=warn")
	e.must(err)
	definitions, err := fleet.Definitions.Dial(e.ctx, e.processor.Address, client.Options{})
	e.must(err)
	for number := range edgeVehicles {
		e.must(definitions.Send(e.ctx, &fleet.DefineVehicle{ID: fleet.MustVehicleID(vehicle(number))}))
	}
	e.must(definitions.Close(e.ctx))
	e.processor.Kill()
	return e
}

// startGateway runs the gateway through a wrapper, if there is one, and waits until it answers.
func (e *edge) startGateway(wrapper []string, flags ...string) *launch.Process {
	command := slices.Concat(wrapper, []string{e.program, "gateway", "--processor", e.processor.Address, "--devices", e.devices, "--spool", e.spool}, flags)
	gateway, err := e.group.Start("gateway", nil, command[0], command[1:]...)
	e.must(err)
	await(e.T, "the gateway", func() bool { return strings.HasPrefix(fmt.Sprint(e.post("id=nobody&lat=north", "")), "400") })
	return gateway
}

func (e *edge) post(query, body string) error {
	_, err := fetch(e.ctx, http.DefaultClient, "POST", "http://"+e.devices+"/?"+query, body)
	return err
}

// drained returns the processor's vehicles and summary, once it has all that the gateway has taken.
func (e *edge) drained() (map[string]fleet.VehicleStatus, *fleet.Summary) {
	last := fleet.MustVehicleID(vehicle(edgeVehicles - 1))
	insist(e.T, "GET", fmt.Sprintf("http://%s/?id=%v&lat=50&lon=5&timestamp=1700000000", e.devices, last), "")
	enquiries, err := fleet.Enquiries.Connect(e.ctx, e.processor.Address, client.Options{})
	e.must(err)
	defer enquiries.Close()
	await(e.T, "the last fix", func() bool {
		page, err := enquiries.GetVehicle(e.ctx, &fleet.GetVehicle{ID: last})
		return err == nil && page.Vehicles[0].Fixes > 0
	})
	system := remote.System{Processor: remote.Processor{EnquiriesCaller: enquiries}}
	vehicles := map[string]fleet.VehicleStatus{}
	for status, err := range system.Vehicles(e.ctx) {
		e.must(err)
		vehicles[status.ID.String()] = *status
	}
	summary, err := system.Processor.GetSummary(e.ctx, &fleet.GetSummary{})
	e.must(err)
	return vehicles, summary
}

// Each fix has its own vehicle, and is sent once. So a loss shows in its vehicle, and a repeat as a stale fix.
func killedAtRandom(e *edge) {
	const seed, kills, devices = 1, 16, 8
	random := rand.New(rand.NewPCG(seed, 0))
	var answered [edgeVehicles]bool
	var next atomic.Int64
	for kill := range kills {
		if kill == kills/2 {
			e.must(e.processor.Start())
		}
		gateway := e.startGateway(nil)
		killAfter := 1 + random.Int64N(100)
		limit := int64(kill+1) * (edgeVehicles - 1) / kills
		var answers atomic.Int64
		var sending sync.WaitGroup
		for range devices {
			sending.Go(func() {
				for number := next.Add(1) - 1; number < limit; number = next.Add(1) - 1 {
					if e.post("lat=50&lon=5&timestamp=1700000000&id="+vehicle(int(number)), "") != nil {
						return
					}
					answered[number] = true
					if answers.Add(1) == killAfter {
						gateway.Kill()
					}
				}
			})
		}
		sending.Wait()
		if !gateway.Exited() {
			e.Fatalf("gateway %d answered %d fixes, and then refused one", kill, answers.Load())
		}
	}
	e.startGateway(nil)
	vehicles, summary := e.drained()
	for number, wasAnswered := range answered {
		fixes := vehicles[vehicle(number)].Fixes
		if wasAnswered && fixes != 1 {
			e.Errorf("with seed %d, %s has had %d fixes", seed, vehicle(number), fixes)
		}
	}
	if summary.Ignored != (fleet.Ignored{}) {
		e.Errorf("with seed %d, the processor has ignored %+v", seed, summary.Ignored)
	}
}

// overfill sends one vehicle's fixes until some are refused, and goes on once the processor is back.
func (e *edge) overfill(want string) {
	const perRequest = 1000
	request := func(number int) string {
		locations := make([]string, perRequest)
		for i := range locations {
			locations[i] = fmt.Sprintf(`{"timestamp":%d,"coords":{"latitude":50,"longitude":5}}`, 1_700_000_000+number*perRequest+i)
		}
		return `{"device_id":"van-0","location":[` + strings.Join(locations, ",") + "]}"
	}
	var err error
	requests := 0
	for ; err == nil && requests < 100; requests++ {
		err = e.post("", request(requests))
	}
	if err == nil || !strings.HasPrefix(err.Error(), "503") || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), e.spool) {
		e.Fatalf("request %d got error %v", requests, err)
	}
	e.must(e.processor.Start())
	for number := requests - 1; number < 2*requests; number++ {
		insist(e.T, "POST", "http://"+e.devices, request(number))
	}
	vehicles, _ := e.drained()
	if vehicles["van-0"].Fixes != uint64(2*requests*perRequest) {
		e.Errorf("the vehicle has had %d fixes, from %d requests", vehicles["van-0"].Fixes, 2*requests)
	}
}

func fullSpool(e *edge) {
	e.startGateway(nil, "--spool-mib=1")
	e.overfill("the spool is full")
}

func fullDisk(e *edge) {
	onSmallDisk := []string{"unshare", "-Urm", "sh", "-c", `mount -t tmpfs -o size=256k small "$0" && exec "$@"`, e.spool}
	launchtest.Need(e.T, exec.CommandContext(e.ctx, onSmallDisk[0], append(onSmallDisk[1:], "true")...).Run())
	e.startGateway(onSmallDisk)
	e.overfill("no space left on device")
}

func fixesWithNoTime(e *edge) {
	gateway := e.startGateway(nil)
	for _, lat := range []string{"50", "50", "51"} {
		e.must(e.post("id=van-0&lon=5&lat="+lat, ""))
	}
	answeredBy := time.Now()
	e.must(gateway.Stop())
	e.must(e.processor.Start())
	e.startGateway(nil)
	vehicles, _ := e.drained()
	got := vehicles["van-0"]
	if got.Fixes != 2 || got.SeenAt.After(answeredBy) {
		e.Errorf("two fixes with no time and a retry, answered by %v, have left %+v", answeredBy, got)
	}
}
