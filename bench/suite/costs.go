package suite

import (
	"fmt"
	"time"

	"pipit/bench/load"
	"pipit/bench/measure"
)

// costs adds up the CPU of each part of an installation over some rounds.
type costs struct {
	requests int
	cpu      [4]time.Duration
}

// of returns run, with its cost counted.
func (c *costs) of(s *installation, run func(int) (load.Round, error)) func(int) (load.Round, error) {
	add := func(sign int64) {
		for i, pid := range [...]int{s.Edges[0].PID(), s.Controls[0].PID(), s.Postgres.PID(), s.Redis.PID()} {
			c.cpu[i] += time.Duration(sign * int64(measure.CPU(pid)))
		}
	}
	return func(n int) (load.Round, error) {
		add(-1)
		round, err := run(n)
		add(1)
		c.requests += round.Requests
		return round, err
	}
}

func (c *costs) String() string {
	each := func(cpu time.Duration) float64 { return float64(cpu.Microseconds()) / float64(c.requests) }
	return fmt.Sprintf("%.1f µs: edge %.1f, control %.1f, Postgres %.1f, Redis %.1f",
		each(c.cpu[0]+c.cpu[1]+c.cpu[2]+c.cpu[3]), each(c.cpu[0]), each(c.cpu[1]), each(c.cpu[2]), each(c.cpu[3]))
}
