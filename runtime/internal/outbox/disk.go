package outbox

// Worker runs one job at a time on another goroutine, and calls done between the node's steps.
type Worker interface {
	Busy() bool
	Start(work func() error, done func(error))
}

// Disk does the file operations of a node's outboxes, in the order in which they were asked for.
// Its zero value does each at once, which suits a tool, and a node that is loading.
type Disk struct {
	worker    Worker
	queued    []job
	unwritten int
}

// job is one operation. Only work touches files, and only done touches an outbox.
type job struct {
	work   func() error
	done   func(error)
	writes int // bytes that stay in memory until it ends
	err    error
}

// UseWorker makes later operations wait for Advance, which gives them to a worker.
func (d *Disk) UseWorker(worker Worker) { d.worker = worker }

// Unwritten returns how many bytes are in memory only because the disk has yet to take them.
func (d *Disk) Unwritten() int { return d.unwritten }

// Advance starts the operations that are queued, unless the worker is busy.
func (d *Disk) Advance() {
	if len(d.queued) == 0 || d.worker.Busy() {
		return
	}
	jobs := d.queued
	d.queued = nil
	d.worker.Start(func() error {
		for i := range jobs {
			jobs[i].err = jobs[i].work()
		}
		return nil
	}, func(error) {
		for _, j := range jobs {
			d.unwritten -= j.writes
			j.done(j.err)
		}
	})
}

// Finish does what is queued, and from then on does each operation at once. The worker must have ended.
func (d *Disk) Finish() {
	jobs := d.queued
	*d = Disk{}
	for _, j := range jobs {
		d.do(j)
	}
}

func (d *Disk) do(j job) {
	if d.worker == nil {
		j.done(j.work())
		return
	}
	d.queued = append(d.queued, j)
	d.unwritten += j.writes
}
