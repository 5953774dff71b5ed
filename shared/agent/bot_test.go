package agent_test

import (
	"strings"
	"testing"

	"pipit/shared/agent"
)

var bots = map[string]string{
	"empty":                  "",
	"blank":                  " \t",
	"command line":           "curl/8.12.0",
	"library":                "python-requests/2.32.3",
	"Android library":        "Dalvik/2.1.0 (Linux; U; Android 15; Pixel 9 Build/AP4A)",
	"Apple library":          "Notes/4 CFNetwork/1568.300 Darwin/24.2.0",
	"PowerShell":             "Mozilla/5.0 (Windows NT 10.0; Microsoft Windows 10.0.26100; en-GB) PowerShell/7.5.0",
	"Slack":                  "Slackbot-LinkExpanding 1.0",
	"WhatsApp":               "WhatsApp/2.25.3.70 A",
	"Telegram":               "TelegramBot",
	"iMessage":               onMac + "Version/9.0.1 Safari/601.2.4 facebookexternalhit/1.1 Facebot Twitterbot/1.0",
	"Teams":                  "Mozilla/5.0 (Windows NT 6.1; WOW64) SkypeUriPreview Preview/0.5",
	"prefix alone":           "Mozilla/5.0",
	"no engine":              "Mozilla/5.0 (Windows NT 10.0; Win64; x64)",
	"no platform":            "Mozilla/5.0 (Heron)" + chromeTail,
	"compatible":             onAndroid + " (compatible; Heron/2.0)",
	"compatible twice":       "Mozilla/5.0 (compatible; MSIE 9.0; Windows NT 6.1) (compatible; Heron)",
	"name in engine comment": "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko; Heron) Chrome/133.0.0.0 Safari/537.36",
	"URL":                    androidView + " (+https://heron.example/about)",
	"e-mail address":         iPhoneView + " (ops@heron.example)",
	"domain":                 onWindows + " example.org/1.0",
	"bot suffix":             onAndroid + " HeronBot/1.0",
	"bot on a CUBOT":         androidView + " (CUBOT) HeronBot/1.0",
	"job word":               onAndroid + " HeronMonitor/1.0",
	"feature phone crawler":  "Nokia208/2.0 Profile/MIDP-2.1 HeronCrawler/1.0",
	"headless":               "Mozilla/5.0 (X11; Linux x86_64)" + blink + "HeadlessChrome/133.0.0.0 Safari/537.36",
	"bare name":              onWindows + " Heron",
	"long noise":             strings.Repeat("a.b ", 10_000),
}

func TestProgramsAreBots(t *testing.T) {
	for name, ua := range bots {
		if !agent.IsBot([]byte(ua)) {
			t.Errorf("%s: IsBot(%.200q) = false", name, ua)
		}
	}
}

func TestOnlyTheStartOfALongAgentIsRead(t *testing.T) {
	ua := []byte(onAndroid + strings.Repeat(" x/1", 1000) + " HeronBot MicroMessenger/8")
	if agent.IsBot(ua) || agent.Browser(ua) != "chrome" {
		t.Errorf("IsBot = %t, Browser = %s; want false, chrome", agent.IsBot(ua), agent.Browser(ua))
	}
}
