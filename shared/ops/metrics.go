package ops

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// Metrics registers series. Labels are names and values in turn. With a nil Registerer it registers nothing.
type Metrics struct{ prometheus.Registerer }

func options(name, help string, labels []string) prometheus.Opts {
	o := prometheus.Opts{Name: name, Help: help, ConstLabels: prometheus.Labels{}}
	for i := 0; i+1 < len(labels); i += 2 {
		o.ConstLabels[labels[i]] = labels[i+1]
	}
	return o
}

// Counter returns a new counter.
func (m Metrics) Counter(name, help string, labels ...string) prometheus.Counter {
	return promauto.With(m.Registerer).NewCounter(prometheus.CounterOpts(options(name, help, labels)))
}

// Count exposes a counter that is kept elsewhere.
func (m Metrics) Count(name, help string, value func() uint64, labels ...string) {
	read := func() float64 { return float64(value()) }
	promauto.With(m.Registerer).NewCounterFunc(prometheus.CounterOpts(options(name, help, labels)), read)
}

// Gauge exposes a measure.
func (m Metrics) Gauge(name, help string, value func() float64, labels ...string) {
	promauto.With(m.Registerer).NewGaugeFunc(prometheus.GaugeOpts(options(name, help, labels)), value)
}

// Amount exposes a whole number.
func (m Metrics) Amount(name, help string, value func() int64, labels ...string) {
	m.Gauge(name, help, func() float64 { return float64(value()) }, labels...)
}

// Flag exposes a condition as 1 or 0.
func (m Metrics) Flag(name, help string, value func() bool, labels ...string) {
	m.Amount(name, help, func() int64 { return map[bool]int64{true: 1}[value()] }, labels...)
}
