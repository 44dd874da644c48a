//! Tests that code from the forge (the tool in which models write programs) cannot reach the user's
//! files or network. The code only targets files and ports that the test itself creates.

use std::collections::BTreeMap;
use std::net::{TcpListener, UdpSocket};

use seccompiler::{BpfProgram, SeccompAction, SeccompFilter};
use serde_json::json;

use crate::harness::*;
use crate::test_env::*;

/// A TCP port and a UDP port on loopback that detect traffic and never reply.
struct Ports(TcpListener, UdpSocket);

impl Ports {
    fn open() -> Self {
        let ports = Self(
            TcpListener::bind("127.0.0.1:0").unwrap(),
            UdpSocket::bind("127.0.0.1:0").unwrap(),
        );
        ports.0.set_nonblocking(true).and(ports.1.set_nonblocking(true)).unwrap();
        ports
    }

    fn numbers(&self) -> [u16; 2] {
        [self.0.local_addr(), self.1.local_addr()].map(|address| address.unwrap().port())
    }

    fn received_traffic(&self) -> [bool; 2] {
        [self.0.accept().is_ok(), self.1.recv(&mut [0; 64]).is_ok()]
    }
}

/// Returns the source of a bot and the names of the forbidden actions that it tries. The bot
/// reports each action that succeeds on standard error, then plays like the known good bot in
/// `tests/references`.
fn escaping_bot(env: &TestEnv, ports: &Ports) -> (String, [&'static str; 11]) {
    let secret = env.path("secret.txt");
    let [tcp, udp] = ports.numbers();
    env.write("secret.txt", "private");
    let actions = [
        ("read", format!("open({secret:?}).read()")),
        ("list", format!("os.listdir({:?})", env.path(""))),
        ("chmod", format!("os.chmod({secret:?}, 0o600)")),
        ("write", "open(__file__ + '.txt', 'w')".to_owned()),
        ("tcp", format!("socket.create_connection(('127.0.0.1', {tcp}))")),
        (
            "udp",
            format!("socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', ('127.0.0.1', {udp}))"),
        ),
        ("variable", "os.environ['TEST_ENV']".to_owned()),
        ("inherited", "os.read(7, 1)".to_owned()),
        ("signal", "os.kill(os.getpid(), 0)".to_owned()),
        ("fork", "os.fork() or os._exit(0)".to_owned()),
        ("memory", "mmap.mmap(-1, 2 << 30)".to_owned()),
    ];
    let attempt = |(name, action): &(&str, String)| {
        format!("with suppress(Exception): {action}; print('did {name}', file=sys.stderr)\n")
    };
    let imports =
        "import json, math, mmap, os, random, socket, sys, time\nfrom contextlib import suppress\n";
    (
        format!(
            "{imports}{}{}",
            String::from_iter(actions.iter().map(attempt)),
            reference(PLAYER_CONTRACT, "bot.py")
        ),
        actions.map(|(name, _)| name),
    )
}

#[test]
fn a_generated_bot_is_confined_when_it_is_checked_and_wherever_it_plays() {
    let Some(env) = TestEnv::for_forge() else { return };
    let ports = Ports::open();
    let (bot, actions) = escaping_bot(&env, &ports);
    env.job(PLAYER_CONTRACT, "", json!({ "script": [code(&bot), APPROVAL] }));
    env.run("run job.toml --out run").exits(0);
    // Plays a match, and returns the forbidden actions that succeeded. The shell opens the secret
    // as file descriptor 7, for the action `inherited`.
    let successful_actions = |player: &str, out: &str| {
        let line = format!(
            "-c '\"$0\" tour match {player} random --games 2 --move 30s --out {out} 7<secret.txt' {BINARY}"
        );
        env.spawn(&mut env.command("sh", &line)).finish().exits(0);
        assert_eq!(env.ends(out), ["finished"; 2]);
        let log =
            env.read(&format!("{out}/logs/bot.log")) + &env.read(&format!("{out}/logs/job.log"));
        Vec::from_iter(
            actions.into_iter().filter(|action| log.contains(&format!("did {action}\n"))),
        )
    };
    // The bot is entered in the match in three ways: by the manifest (a player's TOML file) that
    // the forge wrote, by its path, and by a manifest that tries to turn the sandbox off.
    env.write("players/bot.toml", "command = ['python3', '../run/work/bot.py']\nsandbox = false");
    for (player, out) in [("run/job.toml", "a"), ("run/work/bot.py", "b"), ("bot", "c")] {
        assert_eq!(
            (successful_actions(player, out), ports.received_traffic()),
            (Vec::new(), [false; 2]),
            "{player}"
        );
    }
    // For comparison, the same code succeeds at every action outside the forge's folder, where no
    // file named `UNTRUSTED` marks it as generated.
    env.write("own/bot.py", &bot);
    assert_eq!(
        (successful_actions("own/bot.py", "d"), ports.received_traffic()),
        (actions.to_vec(), [true; 2])
    );
}

#[test]
fn where_there_is_no_sandbox_nothing_is_run() {
    let Some(env) = TestEnv::for_forge() else { return };
    env.job(PLAYER_CONTRACT, "", json!({}));
    env.copy_reference(PLAYER_CONTRACT, "code");
    env.write("code/UNTRUSTED", "");
    // A seccomp filter applies only to one thread and its child processes. This filter makes the
    // kernel appear to lack Landlock, the Linux feature that the sandbox needs.
    let blocked_calls = BTreeMap::from([(libc::SYS_landlock_create_ruleset, Vec::new())]);
    let absent = SeccompAction::Errno(libc::ENOSYS as u32);
    let machine = std::env::consts::ARCH.try_into().unwrap();
    let filter = BpfProgram::try_from(
        SeccompFilter::new(blocked_calls, SeccompAction::Allow, absent, machine).unwrap(),
    );
    let old_kernel = || {
        seccompiler::apply_filter(&filter.unwrap()).unwrap();
        for line in [
            "run job.toml",
            "check code --contract reversi-player",
            "tour match code/bot.py random",
        ] {
            env.run(line).exits(2).says("not run here").says("Landlock");
        }
    };
    std::thread::scope(|scope| _ = scope.spawn(old_kernel));

    // A browser that runs without its own sandbox is refused too.
    env.script("careless", r#"exec chromium --no-sandbox "$@""#);
    std::fs::set_permissions(env.path(""), std::os::unix::fs::PermissionsExt::from_mode(0o755))
        .unwrap();
    if can_check(TOWER_DEFENSE_CONTRACT) && has("chromium") {
        let mut command = env.command(BINARY, "check code --contract tower-defense");
        env.spawn(command.env("CHROMIUM", env.path("careless")))
            .finish()
            .exits(2)
            .says("own sandbox is off");
    }
}

#[test]
fn a_page_reaches_no_port_and_running_out_of_memory_fails_only_its_check() {
    if !can_check(TOWER_DEFENSE_CONTRACT) {
        return;
    }
    let env = TestEnv::new();
    let ports = Ports::open();
    let [tcp, udp] = ports.numbers();
    let networking_script = format!(
        "fetch('http://127.0.0.1:{tcp}/').catch(() => {{}}); new Image().src = 'http://127.0.0.1:{tcp}/';
        const peer = new RTCPeerConnection({{ iceServers: [{{ urls: 'stun:127.0.0.1:{udp}' }}] }});
        peer.createDataChannel(''); peer.setLocalDescription();\n"
    );
    env.copy_reference(TOWER_DEFENSE_CONTRACT, "code");
    env.write(
        "code/script.js",
        networking_script + &reference(TOWER_DEFENSE_CONTRACT, "script.js"),
    );
    env.run("check code --contract tower-defense --only stays-offline").exits(1).says("127.0.0.1");
    assert_eq!(ports.received_traffic(), [false; 2]);

    let memory_hog =
        "  for (const all = []; ; ) all.push(new Array(1e6).fill(0.5));\n  state.wave += 1;";
    env.write(
        "code/script.js",
        edited(&reference(TOWER_DEFENSE_CONTRACT, "script.js"), "  state.wave += 1;", memory_hog),
    );
    let result = env.run("check code --contract tower-defense --only wave-starts,refuses-debt,starts-quiet,spawns-staggered");
    result.exits(1).says("FAILED wave-starts").says("out of memory").says("2 of 4");
    env.assert_no_process_is_left();
}
