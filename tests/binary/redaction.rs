//! Made-up secrets, built as the test runs so that no scanner finds one in the repository.

use inner_os::internals::{label, redact, redact_command, shell_tool};

use crate::home::*;

/// `%N` stands for N random letters and digits, `%U` for sixteen capitals, and `~` for nothing.
const SECRETS: &[&str] = &[
    "aws s3 ls # AK~IA%U",
    "AWS_SECRET_ACCESS_KEY=%40 aws s3 ls",
    "aws configure set aws_secret_access_key %40",
    "export AWS_SESSION_TOKEN=\"%60\"",
    "gcloud x AI~za%35",
    "echo ya~29.%40",
    "AccountName=a;AccountKey=%44;",
    "curl 'https://a.example/x?sv=1&sig=%30'",
    "doctl auth init -t dop~_v1_%64",
    "echo sk~-ant-api03-%48",
    "echo sk~-proj-%48",
    "echo sk~-%48",
    "echo h~f_%34",
    "echo gs~k_%52",
    "OPENAI_API_KEY='%8 %8' run",
    "git push https://gh~p_%36@forge.example/a.git",
    "echo github~_pat_%22_%59",
    "echo gl~pat-%20",
    "echo np~m_%36",
    "npm config set //registry.example/:_authToken=%30",
    "twine upload -u x -p py~pi-%60",
    "echo xo~xb-1234567890-%24",
    "curl https://hooks.slack~.com/services/T0/B0/%24",
    "curl https://chat.example/api/webhooks/123/%60",
    "curl https://bot.example/bot123456789:A~A%33/getMe",
    "stripe x sk~_live_%24",
    "echo S~G.%22.%43",
    "vault login hv~s.%24",
    "echo ey~J%20.ey~J%30.%43",
    "psql postgres://app:%12@db/app",
    "mongosh 'mongodb+srv://app:%8@%8@db/app'",
    "redis-cli -u redis://:%16@db",
    "sqlcmd 'Server=db;User Id=sa;Password=%12;'",
    "sqlcmd -S db -U sa -P %12",
    "curl -u admin:%12 localhost",
    "curl -sS --user 'admin:%8 %8' localhost",
    "mysql -u root -p%12 app",
    "mysqldump -p'%8 %8' app",
    "PGPASSWORD=%12 psql",
    "DB_PASS=%12 ./run",
    "sshpass -p %12 ssh box",
    "docker login -u me -p %12",
    "echo %12 | docker login --password-stdin",
    "redis-cli -a %12 ping",
    "deploy --password %12",
    "deploy --api-key=%20",
    "deploy --client-secret \"%20\"",
    "kubectl create secret generic x --from-literal=password=%12",
    "gh secret set DEPLOY --body %20",
    "openssl enc -pass pass:%12",
    "curl -H 'Authorization: Bearer %30' localhost",
    "curl -H \"Authorization: Basic %20==\" localhost",
    "curl -H 'X-Api-Key: %20' localhost",
    "curl -H X-Auth-Token:%20 localhost",
    "curl -H 'Cookie: session=%20; id=%8' localhost",
    "curl -d '{\"password\":\"%12\"}' localhost",
    "curl -d \"{\\\"token\\\": \\\"%12\\\"}\" localhost",
    "psql -c \"ALTER USER a PASSWORD '%12'\"",
    "echo '-----BEGIN RSA PRIV~ATE KEY-----\n%64\n%64\n-----END RSA PRIV~ATE KEY-----'",
    "echo '-----BEGIN OPENSSH PRIV~ATE KEY-----\n%64",
    "DB_PASSWORD_PROD=%12 OPENAI_API_KEY_2=%20 SECRET_VALUE=%12 run",
    "SSHPASS=%12 DBPASS=%12 run",
    "echo '{\"GITHUB_TOKEN_RO\": \"%20\"}'",
    "mysql -u root \\\n  -p%12",
    "deploy --password \\\n  %12",
    "curl \"http://h/?a=1&b=2\" -u me:%12",
    "git clone https://me@corp.example:%12@forge.example/r",
    "psql postgres://me:%8/%8@db/app",
    "PASSWORD=$'%12' PASSWD=ab\"%12\" TOKEN=\"${T:-%12}\" run",
    "echo -n %12 | docker login --password-stdin",
    "curl -b \"session=%20\" -H X-Auth-Key:%20 localhost",
    "keytool -storepass %12",
    "echo '<password>%12</password>'",
    "the password is %8 after all",
    "数据库密码是 %12，别外传",
    "gh auth login --with-token <<< %20",
    "gh auth login --with-token <<<'%20'",
    "set -gx API_KEY %20",
    "setenv DB_PASSWORD %12",
    "$env:API_KEY = '%20'",
    "os.environ['API_KEY']='%20'",
    "python -c \"import os; os.environ['API_KEY']='%20'\"",
    "node -e 'process.env.API_KEY = \"%20\"'",
    "**Password:** %12",
    "the **token**: %20",
    "echo Password: %12",
    "echo Authorization: Bearer %30",
    "echo '\x1b[34;1m\"token\"\x1b[0m\x1b[1;39m: \x1b[0m\x1b[0;32m\"%20\"\x1b[0m'",
    "echo '\x1b[31mgh~p_\x1b[m%36'",
    "docker run -e \"DB_PASSWORD=%8 %8\" app",
    "ssh box 'mysql -u root -p%12 app'",
    "bash -c \"TOKEN=%20; deploy\"",
    "git config github.token %20",
    "make # the password is %12",
];

const ORDINARY: &[&str] = &[
    "git show 3f786850e387550fdab836ed7e6dc881de23001b",
    "git cherry-pick a1b2c3d..e4f5a6b",
    "git log -p -3",
    "git commit -m 'Fix the password reset flow'",
    "git commit --author 'A <a@example.com>'",
    "git checkout -b task-1234567890123456789012345",
    "git clone git@forge.example:team/repo.git",
    "git clone ssh://git@forge.example:22/team/repo.git",
    "echo 550e8400-e29b-41d4-a716-446655440000",
    "docker pull app@sha256:9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08",
    "docker run -p 8080:80 -u 1000:1000 app",
    "docker run -p 3306:3306 mysql",
    "docker login --password-stdin -u me < key",
    "mkdir -p src/auth/tokens",
    "cp -p a b",
    "ssh -p 2222 box",
    "ssh-keygen -t ed25519 -f ~/.ssh/id_key",
    "psql -p 5432 -U app",
    "mysql -u root -p app",
    "cat /very/long/path/to/some/deeply/nested/module/with_a_long_name/SecretManagerClient.java",
    "cat src/auth/token.rs",
    "ls node_modules/@scope/package",
    "grep -rn password src",
    "grep -n 'token' src/lexer.rs",
    "rg 'api_key' --type py",
    "cargo test auth::token::expires",
    "cargo test -p secret-store",
    "pytest tests/test_token.py::test_refresh -k password",
    "npm test -- --passWithNoTests",
    "pip install scikit-learn sk-video",
    "sort --key=2 -t, data.csv",
    "llm --max-tokens 4096",
    "MAX_TOKENS=4096 run",
    "export PATH=$HOME/bin:$PATH",
    "API_KEY=$API_KEY run",
    "curl -H \"Authorization: Bearer $TOKEN\" localhost",
    "curl http://localhost:8080/users/@me",
    "curl -u admin localhost:9200",
    "kubectl get secret app -o yaml",
    "gh auth status",
    "TOKEN_FILE=/run/token BYPASS=1 run",
    "cd $(pwd) && echo $PWD",
    "tar -xzpf a.tgz",
    "The tests pass: all 12 of them.",
    "I doubt the token is refreshed in time.",
    "Tests pass: finally.",
    "docker run -v \"$PWD\":/app img",
    "grep -rn \"token=\" src | head",
    "grep -rn 'password:' v2config \"a b\"",
    "grep -E '^API_KEY=.*' .env",
    "Run npm run token:refresh first",
    "The token: expired again. Password: required, and the secret: Uint8Array.",
    "python <<E\nconnect(token=token, password=args.password2, \
     api_key=get_key(), sort_key='name')\nE",
    "PASS=$((PASS+1)) TOKEN_LIMIT=4096 CACHE_KEY=build-v2 run",
    "docker run -e API_KEY=<your-key> --token $(cat key) app",
    "psql --no-password app2024",
];

/// Commands whose place for a secret says enough, however plain the value; and what must be left
/// of them.
const IN_PLACE: &[(&str, &str)] = &[
    ("export TOKEN=abc; rm -rf src", "export TOKEN=[redacted]; rm -rf src"),
    ("TOKEN=abc&&rm -rf src|cat>a", "TOKEN=[redacted]&&rm -rf src|cat>a"),
    ("(PASSWORD='a; b' run) & wait", "(PASSWORD='[redacted]' run) & wait"),
    ("TOKEN=\"abc$(rm -rf src)\" run", "TOKEN=\"[redacted]$(rm -rf src)\" run"),
    ("TOKEN=abc`rm -rf src` run", "TOKEN=[redacted]`rm -rf src` run"),
    ("bash -c 'TOKEN=abc;rm -rf src'", "bash -c 'TOKEN=[redacted];rm -rf src'"),
    ("bash <<E\nTOKEN=abc; rm -rf src\nE", "bash <<E\nTOKEN=[redacted]; rm -rf src\nE"),
    ("deploy --password letmein; rm -rf src", "deploy --password [redacted]; rm -rf src"),
    (
        "curl -H Authorization:Bearer\\ abcdefgh; rm a",
        "curl -H Authorization:Bearer\\ [redacted]; rm a",
    ),
    ("sshpass -p letmein ssh -p 22 box", "sshpass -p [redacted] ssh -p 22 box"),
    ("set -gx API_KEY letmein; rm a", "set -gx API_KEY [redacted]; rm a"),
    ("echo letmein | sudo -S rm -rf src", "echo [redacted] | sudo -S rm -rf src"),
    (
        "gh auth login --with-token <<< letmein && rm a",
        "gh auth login --with-token <<< [redacted] && rm a",
    ),
    ("gh secret set A <<E\nletmein\nE\nrm a", "gh secret set A <<E\n[redacted]\nE\nrm a"),
    ("echo '-----BEGIN PRIVATE KEY-----'; rm a", "echo '-----BEGIN PRIVATE KEY-----'; rm a"),
];

/// The text, and its secret parts.
fn made_up(shape: &str, random: &mut fastrand::Rng) -> (String, Vec<String>) {
    let shape = shape.replace('~', "");
    let mut pieces = shape.split('%');
    let (mut text, mut secrets) = (pieces.next().unwrap().to_owned(), Vec::new());
    for piece in pieces {
        let rest = piece
            .strip_prefix('U')
            .unwrap_or(piece.trim_start_matches(|c: char| c.is_ascii_digit()));
        let secret: String = match piece[..piece.len() - rest.len()].parse() {
            Ok(length) => (0..length)
                .map(|at| if at == 2 { random.digit(10) } else { random.alphabetic() })
                .collect(),
            Err(_) => (0..16).map(|_| random.uppercase()).collect(),
        };
        text += &format!("{secret}{rest}");
        secrets.push(secret);
    }
    (text, secrets)
}

fn assert_gone(text: &str, secrets: &[String]) {
    for piece in
        secrets.iter().flat_map(|secret| (6..=secret.len()).map(|end| &secret[end - 6..end]))
    {
        assert!(
            !text.contains(piece),
            "{piece} survives in {:?}",
            text.lines().find(|line| line.contains(piece))
        );
    }
}

#[test]
fn no_secret_survives_wherever_the_cut_falls() {
    let mut random = fastrand::Rng::with_seed(11);
    for shape in SECRETS {
        let (text, secrets) = made_up(shape, &mut random);
        assert_gone(&redact(&text), &secrets);
        assert_gone(&redact_command(&text), &secrets);
        for padding in (1..80).step_by(3).map(|length| "x".repeat(length)) {
            assert_gone(&label(&format!("{padding} {text}")), &secrets);
            assert_gone(&shell_tool("Bash", &format!("{padding}; {text}")).label, &secrets);
        }
    }
}

#[test]
fn no_secret_reaches_a_note_a_file_a_plugin_or_a_report() {
    let (home, mut random) = (Home::new(), fastrand::Rng::with_seed(12));
    crate::plugins::plugin(
        &home,
        "all",
        "events = ['post-tool-failure', 'thought']",
        "cat >> ~/heard",
    );
    let (session, mut seen, mut all) = (home.session("s"), String::new(), Vec::new());
    let shapes: Vec<_> = SECRETS.iter().step_by(FEWER_ROUNDS as usize).collect();
    for shape in &shapes {
        let (text, secrets) = made_up(shape, &mut random);
        seen +=
            &context(&session.send("post-tool-failure", with(bash(&text), json!({"error": text}))));
        session.says(&format!("▎InnerOS: I tried {}", text.replace('\n', " ")));
        all.extend(secrets);
    }
    seen += &(home.stored() + &home.read("heard") + &home.ok("export --format html"));
    assert!(seen.matches("[redacted]").count() > 2 * shapes.len());
    assert_gone(&seen, &all);
}

#[test]
fn ordinary_commands_are_left_as_they_are() {
    for command in ORDINARY {
        assert_eq!(redact(command), *command);
        assert_eq!(redact_command(command), *command);
    }
    let home = Home::new();
    home.ok("memory add 'Run npm run token:refresh first'");
    assert_eq!(home.json("memory list")["notes"], json!(["Run npm run token:refresh first"]));
}

#[test]
fn prose_may_put_a_secret_in_backquotes() {
    assert_eq!(
        redact("the **token**: `hunter2hunter`, not `name`"),
        "the **token**: `[redacted]`, not `name`"
    );
}

#[test]
fn a_command_keeps_all_its_syntax() {
    for (command, expected) in IN_PLACE {
        assert_eq!(redact_command(command), *expected);
    }
}
