"""A remote's address as a name and a link to a commit. Only its host and path are ever used."""

import re

from handoff import git

_REMOTE = re.compile(
    r"(?:(?P<scheme>https?|ssh|git|git\+ssh)://(?:.*@)?(?P<host>[\w.-]+)(?P<port>:\d+)?/"
    r"|(?:[^/]*@)?(?P<scp>[\w.-]{2,}):(?!//)/?)"
    r"(?P<path>[\w.~/%-]+?)(?:\.git)?/*(?:[?#].*)?",
    re.IGNORECASE,
)
_COMMIT_PAGES = {
    "github.com": "commit",
    "gitee.com": "commit",
    "gitcode.com": "commit",
    "codeberg.org": "commit",
    "bitbucket.org": "commits",
    "jihulab.com": "-/commit",
}
# Also gitlab.com itself.
_SELF_HOSTED = {"gitlab": "-/commit", "github": "commit", "gitea": "commit"}


def ask_url(folder: str) -> git.Call:
    """The default remote's address. It asks no server."""
    return git.Call(folder, "ls-remote", "--get-url")


def name_and_link(url: str, commit: str = "") -> tuple[str, str]:
    """Either is empty if the address does not tell."""
    remote = _REMOTE.fullmatch(url[:2000])
    if not remote:
        return "", ""
    host = re.sub(r"^(?:www|ssh|altssh)\.", "", (remote["host"] or remote["scp"]).lower())
    # People with two accounts name the host `github.com-work` in their ssh settings.
    host = re.sub(r"(?<=\.com)-[\w-]+$", "", host)
    page = _COMMIT_PAGES.get(host) or ("." in host and _SELF_HOSTED.get(host.partition(".")[0]))
    scheme = (remote["scheme"] or "").lower()
    site = f"{scheme}://{host}{remote['port'] or ''}" if scheme.startswith("http") else f"https://{host}"
    name = "/".join(remote["path"].split("/")[-2:])
    return name, f"{site}/{remote['path']}/{page}/{commit}" if page and commit else ""
