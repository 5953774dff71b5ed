package agent

const (
	chrome = "chrome"
	safari = "safari"
)

// families is searched in order. Every agent also names the browsers that it is built on, so
// apps come first, then derived browsers, then the originals.
//
// These are token rules because neither library fits: uap-go takes 0.4 to 1 ms for an agent
// that it has not seen, and go-useragent reads WeChat, Facebook and Instagram as Safari or Chrome.
var families = []struct {
	name   string
	tokens []string
}{
	{"wecom", []string{"wxwork/"}},
	{"wechat", []string{"MicroMessenger"}},
	{"instagram", []string{"Instagram"}},
	{"facebook", []string{"FBAN/", "FBAV/", "FB_IAB/"}},
	{"tiktok", []string{"musical_ly", "trill_", "TikTok"}},
	{"douyin", []string{"aweme"}},
	{"snapchat", []string{"Snapchat"}},
	{"linkedin", []string{"LinkedInApp"}},
	{"pinterest", []string{"[Pinterest/"}},
	{"twitter", []string{"Twitter for", "TwitterAndroid"}},
	{"telegram", []string{"Telegram-"}},
	{"line", []string{" Line/"}},
	{"kakaotalk", []string{"KAKAOTALK"}},
	{"naver", []string{"NAVER("}},
	{"weibo", []string{"__weibo__"}},
	{"dingtalk", []string{"DingTalk"}},
	{"alipay", []string{"AlipayClient"}},
	{"qq", []string{" QQ/"}},
	{"baidu", []string{"baiduboxapp", "baidubrowser"}},
	{"google app", []string{" GSA/"}},

	{"edge", []string{"Edg/", "EdgA/", "EdgiOS/", "Edge/"}},
	{"samsung internet", []string{"SamsungBrowser/"}},
	{"opera", []string{"OPR/", "OPT/", "OPX/", "OPiOS/", "Opera"}},
	{"yandex", []string{"YaBrowser/"}},
	{"vivaldi", []string{"Vivaldi"}},
	{"brave", []string{"Brave"}},
	{"duckduckgo", []string{"DuckDuckGo/", "Ddg/"}},
	{"whale", []string{"Whale/"}},
	{"silk", []string{"Silk/"}},
	{"quark", []string{"Quark/"}},
	{"uc browser", []string{"UCBrowser", "UCWEB"}},
	{"qq browser", []string{"QQBrowser"}},
	{"huawei browser", []string{"HuaweiBrowser"}},
	{"mi browser", []string{"MiuiBrowser"}},
	{"vivo browser", []string{"VivoBrowser"}},
	{"oppo browser", []string{"HeyTapBrowser", "OppoBrowser"}},
	{"sogou", []string{"MetaSr", "SogouMobile"}},
	{"360 browser", []string{"QIHU", "QihooBrowser"}},

	{"internet explorer", []string{"MSIE ", "Trident/"}},
	{"firefox", []string{"Firefox/", "FxiOS/"}},
	{webView, []string{"; wv)"}},
	{chrome, []string{"Chrome/", "CriOS/", "Chromium/"}},
}

const webView = "webview"

// Browser returns the lower-case family of a browser or app, from a fixed set of about 45.
// The view of an app that is not in the set is "webview"; anything else is Unknown.
func Browser(ua []byte) string {
	ua = clip(ua)
	for _, family := range families {
		if hasAny(ua, family.tokens...) {
			return family.name
		}
	}
	// Consoles and TVs say "Safari" too, so it counts only on Apple's systems.
	if has(ua, "Mac OS X") && has(ua, "AppleWebKit/") {
		if has(ua, "Safari/") {
			return safari
		}
		return webView
	}
	return Unknown
}
