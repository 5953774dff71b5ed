package control

import (
	"cmp"
	"errors"
	"time"

	"pipit/control/internal/analytics"
	"pipit/control/internal/backup"
	"pipit/control/internal/certificates"
	"pipit/control/internal/codes"
	"pipit/control/internal/dnsrecords"
	"pipit/control/internal/events/kafka"
	"pipit/control/internal/events/webhooks"
	"pipit/control/internal/health"
	"pipit/control/internal/links/archive"
	"pipit/control/internal/members"
	"pipit/control/internal/safety"
	"pipit/control/internal/web/gate"
	"pipit/shared/cli"
	"pipit/shared/geo"
	"pipit/shared/origin"
)

// Config holds the flags of `pipit serve`.
type Config struct {
	InternalListen string `default:"127.0.0.1:8082" help:"Address for edges, health and metrics. Keep it off the internet."`
	DatabaseURL    string `help:"Postgres, as postgres://user:password@host:5432/pipit."`
	ReplicaURL     string `help:"A standby of --database-url that takes misses, and lists and stats while it keeps up."`
	RedisURL       string `help:"Redis, as redis://host:6379; also Cluster and Sentinel, in rueidis's URL form."`
	BaseURL        string `default:"http://localhost:8080" help:"Where visitors reach the edges. Its host is the default domain."`
	AdminKey       string `help:"The operator's API key, 32 characters or more."`
	EdgeToken      string `help:"What edges sign in with, 32 characters or more."`
	CodeSecret     string `help:"Key of the code permutation, 32 characters or more. Changing it breaks no link."`
	Role           string `default:"all" enum:"all,ingest" help:"all, or ingest: only take clicks from edges."`

	PreviousEdgeToken string `help:"A second token that edges may sign in with, while --edge-token is being rotated."`
	APITLSDir         string `name:"api-tls-dir" group:"HTTPS" help:"A folder of certificates, with which --listen speaks HTTPS. It is read again when it changes."`
	InternalTLSDir    string `name:"internal-tls-dir" group:"HTTPS" help:"The same for --internal-listen."`

	DatabaseDisk cli.Size `help:"How much the database's disk holds, for the alert that it is filling up."`
	// What only pipit up has: where the database's files are, where fetched countries are kept, its daily backups,
	// and a name for the dashboard.
	DatabaseDir   string            `kong:"-"`
	CountriesFile string            `kong:"-"`
	Backups       *backup.Daily     `kong:"-"`
	Dashboard     DashboardListener `kong:"-"`

	Options
}

// DashboardListener is where `pipit up` has control end the TLS of the dashboard's own name.
type DashboardListener struct{ Domain, Address string }

// Options holds the flags that `pipit up` has too.
type Options struct {
	Listen         string        `default:"127.0.0.1:8081" help:"Address of the API and the dashboard."`
	GeoIPDB        string        `name:"geoip-db" help:"An .mmdb file that gives addresses their countries. It is read again when it changes."`
	ASNDB          string        `name:"asn-db" help:"An .mmdb file of autonomous systems, by which visits from hosting networks are suspected. It is read again when it changes."`
	ReservedWords  string        `help:"A file of words that codes may not use, in place of the built-in list."`
	RescanEvery    time.Duration `default:"24h" help:"How often all links are checked for harm again."`
	FeedRetention  time.Duration `default:"1h" help:"How long changes are kept for edges that are away. After that, one starts from a snapshot."`
	FeedPoll       time.Duration `help:"How often to look for other instances' changes; 10ms unless set. A lone instance idles more cheaply with 1s."`
	FilterCapacity int64         `default:"2000000" help:"Codes that the edges' first Bloom filter is sized for. It grows by itself."`
	ProxyProtocol  bool          `help:"Take the client's address from a PROXY header, v1 or v2, on connections from --trusted-proxies."`
	IdleTimeout    time.Duration `help:"Time that a connection may wait for its next request; 2m unless set. It should outlast a load balancer's."`
	Profiles       bool          `help:"Serve /debug/pprof/ beside the metrics."`

	EncryptionKey         string `help:"Key of the secrets in the database, 32 characters or more. --acme-email needs it; 'pipit up' makes its own."`
	PreviousEncryptionKey string `help:"A second key that opens them, while --encryption-key is being rotated."`

	ACME certificates.Config `embed:"" prefix:"acme-" group:"HTTPS"`
	DNS  dnsrecords.Config   `embed:"" group:"Domains"`

	Countries geo.Source       `embed:"" group:"Countries"`
	Codes     codes.Config     `embed:"" group:"Codes"`
	Limits    gate.Limits      `embed:"" group:"Rate limits"`
	SignIn    members.Config   `embed:"" group:"Dashboard"`
	Safety    safety.Config    `embed:"" group:"Destinations"`
	Webhooks  webhooks.Config  `embed:"" prefix:"webhook-" group:"Webhooks"`
	Health    health.Config    `embed:"" prefix:"health-" group:"Health checks"`
	Kafka     kafka.Config     `embed:"" prefix:"kafka-" group:"Kafka"`
	Analytics analytics.Config `embed:"" group:"Retention"`
	CleanUp   archive.Config   `embed:"" group:"Retention"`
	Retention Retention        `embed:"" group:"Retention"`
}

// Check names the first flag that is wrong.
func (o *Options) Check() error {
	switch {
	case o.ProxyProtocol && len(o.Limits.TrustedProxies) == 0:
		return origin.ErrNoProxies
	case o.IdleTimeout != 0 && o.IdleTimeout < time.Second:
		return errors.New("--idle-timeout: must be 1s or more")
	case o.RescanEvery < time.Second:
		return errors.New("--rescan-every: must be 1s or more")
	case o.FeedRetention < time.Second:
		return errors.New("--feed-retention: must be 1s or more")
	case o.FeedPoll != 0 && (o.FeedPoll < time.Millisecond || o.FeedPoll > time.Second):
		return errors.New("--feed-poll: must be from 1ms to 1s")
	case o.FilterCapacity < 100 || o.FilterCapacity > 1<<35:
		return errors.New("--filter-capacity: must be from 100 to 34 billion")
	}
	return cmp.Or(checkIfSet("--encryption-key", o.EncryptionKey),
		checkIfSet("--previous-encryption-key", o.PreviousEncryptionKey), o.ACME.Validate(), o.DNS.Validate(),
		o.Codes.Validate(), o.Limits.Validate(), o.SignIn.Validate(), o.Analytics.Validate(),
		o.CleanUp.Validate(), o.Retention.validate(), o.Webhooks.Validate(), o.Health.Validate(), o.Kafka.Validate())
}

func (c *Config) check() error {
	switch {
	case c.DatabaseURL == "":
		return errors.New("--database-url: is required; `pipit up` runs a database for you")
	case c.RedisURL == "":
		return errors.New("--redis-url: is required; `pipit up` runs a Redis for you")
	case c.AdminKey != "" && c.AdminKey == c.EdgeToken:
		return errors.New("--edge-token: must differ from --admin-key, or every edge would hold the operator's key")
	case c.PreviousEdgeToken != "" && c.PreviousEdgeToken == c.AdminKey:
		return errors.New("--previous-edge-token: must differ from --admin-key")
	case c.EncryptionKey == "" && (c.ACME.On() || c.PreviousEncryptionKey != ""):
		return errors.New("--encryption-key: is required with --acme-email and --previous-encryption-key; " +
			"make one with `openssl rand -hex 32`")
	case c.EncryptionKey != "" && (c.EncryptionKey == c.EdgeToken || c.EncryptionKey == c.PreviousEdgeToken):
		return errors.New("--encryption-key: must differ from --edge-token, or every edge would hold it")
	}
	return cmp.Or(cli.CheckSecret("--admin-key", c.AdminKey), cli.CheckSecret("--edge-token", c.EdgeToken),
		cli.CheckSecret("--code-secret", c.CodeSecret), checkIfSet("--previous-edge-token", c.PreviousEdgeToken),
		c.Check())
}

func checkIfSet(flag, secret string) error {
	if secret == "" {
		return nil
	}
	return cli.CheckSecret(flag, secret)
}
