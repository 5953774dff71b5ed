package main

import (
	"context"
	"fmt"

	"pipit/control/internal/campaigns"
	"pipit/control/internal/cli/display"
	"pipit/control/internal/money"
)

type campaignsCommand struct {
	remote
	List     listCampaigns    `cmd:"" default:"withargs" help:"List campaigns (the default)." example:"campaigns"`
	Create   createCampaign   `cmd:"" aliases:"add" help:"Make a campaign." example:"campaigns create spring --ends-at 2030-04-30"`
	Get      getCampaign      `cmd:"" help:"Show a campaign, with the number of its links." example:"campaigns get spring"`
	Edit     editCampaign     `cmd:"" help:"Set its cost, its end, or when its people are erased." example:"campaigns edit spring --cost '1200 EUR'"`
	Report   reportCampaigns  `cmd:"" help:"Show the funnel and the return on cost of one campaign, or of several side by side." example:"campaigns report spring\ncampaigns report spring autumn"`
	Retarget retargetCampaign `cmd:"" help:"Give all of its links a new destination." example:"campaigns retarget spring https://example.com/over --keep-query"`
	Undo     undoCampaign     `cmd:"" help:"Take its latest retarget or rewrite back. Later edits stay." example:"campaigns undo spring"`
	Extend   extendCampaign   `cmd:"" help:"Move its end, and its links' expiry to 7 days after that." example:"campaigns extend spring 2030-05-31"`
	Disable  switchCampaign   `cmd:"" help:"Disable all of its links." example:"campaigns disable spring"`
	Enable   enableCampaign   `cmd:"" help:"Enable the links that disable stopped." example:"campaigns enable spring --no-wait"`
	Track    switchCampaign   `cmd:"" help:"Have all of its links, and those to come, track conversions." example:"campaigns track spring"`
	Untrack  switchCampaign   `cmd:"" help:"Stop that." example:"campaigns untrack spring"`
	Delete   deleteCampaign   `cmd:"" help:"Delete all of its links for good, and then the campaign." example:"campaigns delete spring"`
	QR       drawCampaignQR   `cmd:"" name:"qr" help:"Save the QR codes of all its links, as a ZIP or a sheet of labels." example:"campaigns qr spring -o codes.zip --format png --names id\ncampaigns qr spring -o labels.pdf --width-mm 35 --logo --caption '{link}'"`
	Jobs     listJobs         `cmd:"" help:"List a campaign's jobs, newest first." example:"campaigns jobs spring"`
	Cancel   cancelJob        `cmd:"" help:"Stop a campaign's running job where it is." example:"campaigns cancel spring"`

	Recipients listRecipients `cmd:"" help:"List who clicked and converted, or download them as CSV." example:"campaigns recipients spring --no-clicked -o resend.csv"`
	Unclicked  keepUnclicked  `cmd:"" help:"Keep just the rows of your own list that did not click." example:"campaigns unclicked spring customers.xlsx --id-column phone"`
	Funnel     showFunnel     `cmd:"" help:"Count who clicked and converted, and how soon." example:"campaigns funnel spring"`
}

type campaignName struct {
	Name string `arg:"" help:"The campaign's name."`
}

func (n campaignName) at(rest ...string) request {
	return at(append([]string{"campaigns", n.Name}, rest...)...)
}

func describeCampaign(c campaigns.Campaign) [][]string {
	rows := fields("Name", c.Name, "Ends", display.Time(c.EndsAt), "Created", display.Time(&c.CreatedAt),
		"Tracks conversions", display.Yes(c.TrackConversions))
	if c.Cost != nil {
		rows = append(rows, []string{"Cost", c.Cost.String()})
	}
	if c.EraseAfterDays != nil {
		rows = append(rows, []string{"Erased", counted(*c.EraseAfterDays, "day") + " after its end"})
	}
	if c.Links != nil {
		rows = append(rows, []string{"Links", display.Count(*c.Links)})
	}
	return rows
}

type listCampaigns struct{ paging }

func (c *listCampaigns) Run(ctx context.Context, s *session) error {
	return list(ctx, s, at("campaigns"), c.paging, "NAME,CREATED,ENDS", func(c campaigns.Campaign) []string {
		return []string{c.Name, display.Time(&c.CreatedAt), display.Time(c.EndsAt)}
	})
}

type createCampaign struct {
	campaignName
	campaignSettings
	Track bool `name:"track-conversions" help:"Its links track conversions."`
}

// campaignSettings are flags and their JSON. A flag that is not given is left out.
type campaignSettings struct {
	EndsAt moment `json:"ends_at,omitzero" placeholder:"TIME" help:"Links with --lifetime campaign expire 7 days after this."`
	Cost   *price `json:"cost,omitzero" placeholder:"AMOUNT" help:"What it cost, such as '1200 EUR'."`

	EraseAfterDays *int64 `json:"erase_after_days,omitzero" placeholder:"N" help:"So many days after its end, erase its links that have an external ID."`
}

// price is an amount with its currency, as people write it.
type price money.Amount

// UnmarshalText is how kong reads it.
func (p *price) UnmarshalText(text []byte) error {
	amount, err := money.Parse(string(text))
	if err != nil {
		return fmt.Errorf("%w; write it as '1234.50 EUR'", err)
	}
	*p = price(amount)
	return nil
}

type editCampaign struct {
	campaignName
	campaignSettings
	Unset []string `enum:"cost,ends-at,erase-after-days" placeholder:"NAME" help:"Remove cost, ends-at or erase-after-days."`
}

func (c *editCampaign) Run(ctx context.Context, s *session) error {
	return edit(ctx, s, c.at(), c.campaignSettings, c.Unset, describeCampaign)
}

func (c *createCampaign) Run(ctx context.Context, s *session) error {
	draft := campaigns.Draft{Name: c.Name, Schedule: campaigns.Schedule{
		EndsAt: c.EndsAt.orNil(), Cost: (*money.Amount)(c.Cost), TrackConversions: c.Track,
		EraseAfterDays: c.EraseAfterDays,
	}}
	return show(ctx, s, at("campaigns").post(), &draft, describeCampaign)
}

type getCampaign struct{ campaignName }

func (c *getCampaign) Run(ctx context.Context, s *session) error {
	return show(ctx, s, c.at(), noBody, describeCampaign)
}
