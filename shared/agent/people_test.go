package agent_test

import (
	"testing"

	"pipit/shared/agent"
)

const (
	blink       = " AppleWebKit/537.36 (KHTML, like Gecko) "
	webKit      = " AppleWebKit/605.1.15 (KHTML, like Gecko) "
	chromeTail  = blink + "Chrome/133.0.0.0 Safari/537.36"
	mobileTail  = blink + "Chrome/133.0.0.0 Mobile Safari/537.36"
	onWindows   = "Mozilla/5.0 (Windows NT 10.0; Win64; x64)" + chromeTail
	onMac       = "Mozilla/5.0 (Macintosh; Intel Mac OS X 10_15_7)" + webKit
	onIPhone    = "Mozilla/5.0 (iPhone; CPU iPhone OS 18_2 like Mac OS X)" + webKit
	onAndroid   = "Mozilla/5.0 (Linux; Android 15; Pixel 9)" + mobileTail
	iPhoneView  = onIPhone + "Mobile/22C152"
	androidView = "Mozilla/5.0 (Linux; Android 14; V2309A Build/UP1A; wv)" + blink + "Version/4.0 Chrome/133.0.0.0 Mobile Safari/537.36"
)

var people = []struct{ name, ua, device, os, browser string }{
	{"Chrome on Windows", onWindows, "desktop", "windows", "chrome"},
	{"Chrome on Android", onAndroid, "mobile", "android", "chrome"},
	{"Safari on iPhone", onIPhone + "Version/18.2 Mobile/22C152 Safari/604.1", "mobile", "ios", "safari"},
	{"Firefox on Linux", "Mozilla/5.0 (X11; Fedora; Linux x86_64; rv:135.0) Gecko/20100101 Firefox/135.0", "desktop", "linux", "firefox"},
	{"Safari on Mac", onMac + "Version/18.2 Safari/605.1.15", "desktop", "macos", "safari"},
	{"Edge", onWindows + " Edg/133.0.0.0", "desktop", "windows", "edge"},
	{"Opera", onWindows + " OPR/117.0.0.0 (Edition std-2)", "desktop", "windows", "opera"},
	{"Brave without a version", onWindows + " Brave", "desktop", "windows", "brave"},
	{"desktop app", onWindows + " Notebook/3.1 Electron/34.0.1", "desktop", "windows", "chrome"},
	{"Chromebook", "Mozilla/5.0 (X11; CrOS aarch64 16093.68.0)" + chromeTail, "desktop", "chromeos", "chrome"},
	{"FreeBSD", "Mozilla/5.0 (X11; FreeBSD amd64; rv:134.0) Gecko/20100101 Firefox/134.0", "desktop", "unknown", "firefox"},
	{"Internet Explorer", "Mozilla/4.0 (compatible; MSIE 8.0; Windows NT 6.1; Trident/4.0; .NET4.0C; .NET CLR 2.0.50727)", "desktop", "windows", "internet explorer"},
	{"Konqueror", "Mozilla/5.0 (compatible; Konqueror/4.9; Linux) KHTML/4.9.5 (like Gecko)", "desktop", "linux", "unknown"},
	{"Lynx", "Lynx/2.9.2 libwww-FM/2.14 SSL-MM/1.4.1", "unknown", "unknown", "unknown"},

	{"Chrome on iPhone", onIPhone + "CriOS/133.0.1.2 Mobile/22C152 Safari/604.1", "mobile", "ios", "chrome"},
	{"iPad", "Mozilla/5.0 (iPad; CPU OS 18_2 like Mac OS X)" + webKit + "Version/18.2 Mobile/22C152 Safari/604.1", "tablet", "ios", "safari"},
	{"iPad posing as a Mac", onMac + "CriOS/133 Version/11.1.1 Safari/605.1.15", "tablet", "ios", "chrome"},
	{"Android tablet", "Mozilla/5.0 (Linux; Android 14; SM-X710)" + blink + "SamsungBrowser/27.0 Chrome/125.0.0.0 Safari/537.36", "tablet", "android", "samsung internet"},
	{"Firefox on a tablet", "Mozilla/5.0 (Android 14; Tablet; rv:135.0) Gecko/135.0 Firefox/135.0", "tablet", "android", "firefox"},
	{"CUBOT", "Mozilla/5.0 (Linux; Android 13; CUBOT_NOTE_50)" + mobileTail, "mobile", "android", "chrome"},
	{"model with a job's name", "Mozilla/5.0 (Linux; Android 12; Spider Bot 2)" + mobileTail, "mobile", "android", "chrome"},
	{"model with parentheses", "Mozilla/5.0 (Linux; Android 13; moto g(50) 5G)" + mobileTail, "mobile", "android", "chrome"},
	{"Windows Phone", "Mozilla/5.0 (Windows Phone 10.0; Android 6.0.1; Microsoft; Lumia 650)" + mobileTail + " Edge/15.15063", "mobile", "windows", "edge"},

	{"Instagram on a CUBOT", androidView + " Instagram 366.0.0.3 Android (33/13; 320dpi; 720x1600; CUBOT; P80; mt6769; pl_PL)", "mobile", "android", "instagram"},
	{"Facebook", androidView + " [FB_IAB/FB4A;FBAV/499.0.0.1;]", "mobile", "android", "facebook"},
	{"TikTok", androidView + " musical_ly_2023805 Channel/googleplay BytedanceWebview/d8a21c6", "mobile", "android", "tiktok"},
	{"Telegram", onAndroid + " Telegram-Android/11.7.0 (Google Pixel 9; Android 15; SDK 35; HIGH)", "mobile", "android", "telegram"},
	{"Pinterest", iPhoneView + " [Pinterest/iOS]", "mobile", "ios", "pinterest"},
	{"Naver", iPhoneView + " NAVER(inapp; search; 2000; 12.9.1)", "mobile", "ios", "naver"},
	{"app named after a site", iPhoneView + " Trips.com/8.2", "mobile", "ios", "webview"},
	{"QR scanner", androidView + " QR Scanner/3.4", "mobile", "android", "webview"},
	{"app identifier", onAndroid + " jp.co.example.reader/4.2", "mobile", "android", "chrome"},
	{"screen scale", iPhoneView + " Shop/5.1 (390x844@3.0x)", "mobile", "ios", "webview"},
	{"bot inside a word", androidView + " Botanica/2.0", "mobile", "android", "webview"},

	{"WeChat", androidView + " XWEB/1300333 MicroMessenger/8.0.56.2800(0x28003837) NetType/5G", "mobile", "android", "wechat"},
	{"WeChat on Windows", onWindows + " MicroMessenger/7.0.20 WindowsWechat(0x63090c11) XWEB/11581 Flue", "desktop", "windows", "wechat"},
	{"QQ", androidView + " MQQBrowser/6.2 QQ/9.1.30 NetType/WIFI", "mobile", "android", "qq"},
	{"Baidu", androidView + " T7/13.80 baiduboxapp/13.81.0.10 (Baidu; P1 14)", "mobile", "android", "baidu"},
	{"Sogou", onWindows + " SE 2.X MetaSr 1.0", "desktop", "windows", "sogou"},
	{"360", onWindows + " QIHU 360EE", "desktop", "windows", "360 browser"},
	{"Liebao", onWindows + " LBBROWSER", "desktop", "windows", "chrome"},
	{"UC Mini", "UCWEB/2.0 (MIDP-2.0; U; Adr 9; id; CPH1923) U2/1.0.0 UCBrowser/12.1.0 U2/1.0.0 Mobile", "mobile", "android", "uc browser"},
	{"HarmonyOS phone", "Mozilla/5.0 (Phone; OpenHarmony 5.0)" + chromeTail + " ArkWeb/4.1.6.1 Mobile HuaweiBrowser/5.0.9", "mobile", "harmonyos", "huawei browser"},
	{"HarmonyOS computer", "Mozilla/5.0 (PC; OpenHarmony 5.0)" + chromeTail + " ArkWeb/4.1.6.1", "desktop", "harmonyos", "chrome"},
	{"HarmonyOS on Android", "Mozilla/5.0 (Linux; Android 12; HarmonyOS; ALN-AL00)" + mobileTail, "mobile", "harmonyos", "chrome"},

	{"Samsung TV", "Mozilla/5.0 (SMART-TV; Linux; Tizen 8.0)" + blink + "Version/8.0 TV Safari/537.36", "tv", "linux", "unknown"},
	{"LG TV", "Mozilla/5.0 (Web0S; Linux/SmartTV)" + chromeTail + " WebAppManager", "tv", "linux", "chrome"},
	{"Fire TV", "Mozilla/5.0 (Linux; Android 9; AFTKA)" + blink + "Silk/132.1 like Chrome/132.0.0.0 Safari/537.36", "tv", "android", "silk"},
	{"HbbTV", "HbbTV/1.5.1 (+DRM; Acme; Screen55; 2.1;;)", "tv", "unknown", "unknown"},
	{"PlayStation", "Mozilla/5.0 (PlayStation; PlayStation 5/9.40)" + webKit + "Version/17.0 Safari/605.1.15", "console", "unknown", "unknown"},
	{"Xbox", "Mozilla/5.0 (Windows NT 10.0; Win64; x64; Xbox; Xbox Series S)" + chromeTail + " Edg/133.0.0.0", "console", "windows", "edge"},
	{"Switch", "Mozilla/5.0 (Nintendo Switch; ShareApplet)" + webKit + "NF/6.0.3 NintendoBrowser/5.1.0", "console", "unknown", "unknown"},
	{"KaiOS", "Mozilla/5.0 (Mobile; Nokia_2780; rv:84.0) Gecko/84.0 Firefox/84.0 KAIOS/3.1", "mobile", "unknown", "firefox"},
	{"Opera Mini", "Opera/9.80 (J2ME/MIDP; Opera Mini/4.5.1/191.3; U; sw) Presto/2.12.423 Version/12.16", "mobile", "unknown", "opera"},
	{"Java phone", "Nokia208/2.0 (10.34) Profile/MIDP-2.1 Configuration/CLDC-1.1", "mobile", "unknown", "unknown"},
}

func TestPeopleAreRecognised(t *testing.T) {
	for _, p := range people {
		t.Run(p.name, func(t *testing.T) {
			ua := []byte(p.ua)
			if agent.IsBot(ua) {
				t.Error("IsBot = true")
			}
			if device, os := agent.Platform(ua); device != p.device || os != p.os {
				t.Errorf("Platform = %s, %s; want %s, %s", device, os, p.device, p.os)
			}
			if got := agent.Browser(ua); got != p.browser {
				t.Errorf("Browser = %s, want %s", got, p.browser)
			}
		})
	}
}

func TestOtherAgentsAreUnknown(t *testing.T) {
	for _, ua := range []string{"", "curl/8.12.0", "(", ")(", "\xff\x00"} {
		device, os := agent.Platform([]byte(ua))
		browser := agent.Browser([]byte(ua))
		if device != agent.Unknown || os != agent.Unknown || browser != agent.Unknown {
			t.Errorf("%q reads as %s, %s, %s", ua, device, os, browser)
		}
	}
}
