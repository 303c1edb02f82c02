package sandbox

import (
	"cmp"
	"encoding/xml"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
)

// mavenSettings is the part of a settings.xml that says where artifacts come from.
type mavenSettings struct {
	XMLName xml.Name `xml:"settings"`
	Mirrors []struct {
		ID       string `xml:"id"`
		MirrorOf string `xml:"mirrorOf"`
		URL      string `xml:"url"`
		Blocked  string `xml:"blocked,omitempty"`
	} `xml:"mirrors>mirror"`
	Profiles []struct {
		ID           string            `xml:"id"`
		ByDefault    bool              `xml:"activation>activeByDefault"`
		Repositories []mavenRepository `xml:"repositories>repository"`
		Plugins      []mavenRepository `xml:"pluginRepositories>pluginRepository"`
	} `xml:"profiles>profile"`
	Active []string `xml:"activeProfiles>activeProfile"`
}

type mavenRepository struct {
	ID  string `xml:"id"`
	URL string `xml:"url"`
}

// mavenrc is read by the script mvn. Maven stops if it cannot read the global
// settings, which are hidden, so it gets ours in their place. Of two -gs the first counts.
const mavenrc = `set -- "$@" -gs "$HOME/.m2/host-settings.xml"` + "\n"

func (r *Runner) findJava() {
	r.found.java = r.has("java") || r.env["JAVA_HOME"] != ""
	if !r.found.java {
		return
	}
	// Unmarshal appends to lists, and Maven takes the first mirror that matches.
	files := []string{r.home(".m2", "settings.xml")}
	if mvn := r.locate("mvn"); mvn != "" {
		files = append(files, filepath.Join(mvn, "..", "..", "conf", "settings.xml"))
		r.guard(filepath.Join(mvn, "..", ".."))
	}
	var settings mavenSettings
	for _, file := range files {
		_ = xml.Unmarshal([]byte(readSettings(file)), &settings) // see readSettings
	}
	mirrored := false
	for i, mirror := range settings.Mirrors {
		if strings.TrimSpace(mirror.Blocked) == "true" {
			settings.Mirrors[i].URL = "http://0.0.0.0/" // as in Maven's own
			continue
		}
		settings.Mirrors[i].URL = r.useRegistries(mirror.URL)
		of := strings.Split(strings.Join(strings.Fields(mirror.MirrorOf), ""), ",")
		mirrored = mirrored || !slices.Contains(of, "!central") &&
			slices.ContainsFunc(of, func(id string) bool { return id == "central" || id == "*" || id == "external:*" })
	}
	for _, profile := range settings.Profiles {
		for _, repositories := range [][]mavenRepository{profile.Repositories, profile.Plugins} {
			for i := range repositories {
				repositories[i].URL = r.useRegistries(repositories[i].URL)
			}
		}
	}
	if !mirrored {
		r.useRegistry("https://repo.maven.apache.org")
	}
	if text, err := xml.MarshalIndent(settings, "", "  "); err == nil {
		r.giveFile(".m2/host-settings.xml", string(text))
		r.giveFile(".mavenrc", mavenrc)
	}
}

// tellJava repeats env's settings as system properties: Java reads none of
// HOME, TMPDIR and the proxy variables.
func (r *Runner) tellJava(env environ) {
	if !r.found.java {
		return
	}
	options := []string{javaProperty("user.home", env["HOME"]), javaProperty("java.io.tmpdir", env["TMPDIR"])}
	for _, scheme := range []string{"http", "https"} {
		if proxy, err := url.Parse(cmp.Or(env[scheme+"_proxy"], env[strings.ToUpper(scheme)+"_PROXY"])); err == nil && proxy.Port() != "" {
			options = append(options, javaProperty(scheme+".proxyHost", proxy.Hostname()), javaProperty(scheme+".proxyPort", proxy.Port()))
		}
	}
	if len(options) > 2 {
		direct := strings.NewReplacer(",.", "|*.", ",", "|", "::1", "[::1]", " ", "").Replace("," + cmp.Or(env["no_proxy"], env["NO_PROXY"]))
		options = append(options, javaProperty("http.nonProxyHosts", direct[1:]),
			"-Daether.connector.http.useSystemProperties=true") // or Maven 3.9 would ignore them
	}
	env["JAVA_TOOL_OPTIONS"] = strings.TrimSpace(strings.Join(options, " ") + " " + env["JAVA_TOOL_OPTIONS"])
}

func javaProperty(name, value string) string {
	if strings.ContainsAny(value, " \t\n'\"") {
		value = `"` + strings.ReplaceAll(value, `"`, `"'"'"`) + `"`
	}
	return "-D" + name + "=" + value
}
