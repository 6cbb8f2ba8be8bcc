"""The section `kubernetes`, and the manifests that it gives. None of these needs a cluster."""

import os

import pytest
import yaml


@pytest.fixture
def section(lab):
    lab.base = {"backend": "kubernetes", "command": "true"}
    return {"image": "train:1", "volumes": [{"claim": "shared", "path": str(lab.folder)}]}


def manifests(lab):
    return [yaml.safe_load(text) for text in lab.plan()["manifests"]]


def pod_and_container(job):
    pod = job["spec"]["template"]["spec"]
    return pod, pod["containers"][0]


def test_resources_become_requests_and_limits(lab, section):
    scenarios = {
        "none": {"resources": {"ranks": 2}},
        "part": {"resources": {"cpus": 0.25, "memory": "1.5G", "gpus": 0.5}},
        "wide": {"resources": {"nodes": 2, "ranks": 8, "cpus": 3, "gpus": 1}},
    }
    lab.spec(kubernetes=section | {"gpu_resource": "amd.com/gpu"}, scenarios=scenarios)
    jobs = manifests(lab)
    amounts = [{"cpu": "250m", "memory": "1536Mi", "amd.com/gpu": 1}, {"cpu": 12, "amd.com/gpu": 4}]
    assert [pod_and_container(job)[1].get("resources") for job in jobs] == [
        None,
        *({"requests": amount, "limits": amount} for amount in amounts),
    ]
    assert [job["spec"].get("completionMode") for job in jobs] == [None, None, "Indexed"]
    assert jobs[2]["spec"]["completions"] == jobs[2]["spec"]["parallelism"] == 2
    assert "The manifest for jobs of 2 nodes with 4 GPUs, 12 CPUs" in lab.onward("plan", "spec.yaml").stdout
    assert not lab.run_folder.exists()


def test_the_pod_is_merged_and_the_users_spelling_is_kept(lab):
    lab.spec(f"""
        command: "true"
        backend: kubernetes
        resources: {{cpus: 2}}
        kubernetes:
          image: train:1
          namespace: "123"
          volumes: [{{claim: shared, path: "{lab.folder}"}}, {{claim: shared, path: /again}}, {{host: /scratch}}]
          pod:
            metadata: {{labels: {{kueue.x-k8s.io/queue-name: lab, onward-run: mine}}}}
            spec:
              nodeSelector: {{pool: a100}}
              securityContext: {{runAsUser: null}}
              volumes: [{{name: key, secret: {{secretName: key, defaultMode: 0400}}}}]
              containers:
                - {{name: proxy, image: "proxy:1"}}
                - name: main
                  env: [{{name: A, value: "1"}}]
                  resources: {{limits: {{cpu: null}}}}
        """)
    assert "trials do not run in the container 'proxy'" in lab.onward("plan", "spec.yaml").stderr
    (job,) = manifests(lab)
    pod, container = pod_and_container(job)
    labels = job["metadata"]["labels"]
    assert labels == job["spec"]["template"]["metadata"]["labels"]
    assert labels["kueue.x-k8s.io/queue-name"] == "lab" and labels["onward-run"] != "mine"
    assert job["metadata"]["namespace"] == "123"
    assert pod["nodeSelector"] == {"pool": "a100"}
    assert pod["securityContext"] == {"runAsGroup": os.getgid()}
    assert [item["name"] for item in pod["containers"]] == ["onward", "proxy"]
    assert container["env"][-1] == {"name": "A", "value": "1"} and len(container["env"]) == 4
    assert container["resources"] == {"requests": {"cpu": 2}, "limits": {}}
    assert pod["volumes"][-1]["secret"]["defaultMode"] == 0o400
    assert sum("persistentVolumeClaim" in volume for volume in pod["volumes"]) == 1
    assert [mount["mountPath"] for mount in container["volumeMounts"]][1:] == [
        str(lab.folder),
        "/again",
        "/scratch",
    ]


def test_no_variable_of_the_coordinator_or_the_spec_is_in_a_manifest(lab, section):
    lab.env["HF_TOKEN"] = "secret-of-the-shell"
    lab.spec(kubernetes=section, env={"WANDB_API_KEY": "secret-of-the-spec"})
    assert "secret" not in lab.plan()["manifests"][0].replace(str(lab.folder), "")


def test_the_grace_period_lets_a_trial_save(lab, section):
    lab.spec(kubernetes=section, steps=10, checkpoints={"wait": "5m"}, grace=20)
    assert pod_and_container(manifests(lab)[0])[0]["terminationGracePeriodSeconds"] == 350


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"image": None}, "needs an image"),
        ({"volumes": []}, "none of kubernetes.volumes holds it"),
        ({"volumes": [{"host": "/", "read_only": True}]}, "its volume is read-only"),
        ({"volumes": [{"claim": "a"}]}, "a volume is either"),
        ({"volumes": [{"claim": "a", "host": "/a"}]}, "a volume is either"),
        ({"volumes": [{"host": "data"}]}, "an absolute path"),
        ({"volumes": [{"host": "/a"}, {"claim": "a", "path": "/a/"}]}, "two volumes have the path /a"),
        ({"volumes": ["/data"]}, "a volume is either"),
        ({"image": "train:{{x}}"}, "cannot have a placeholder"),
        ({"nodeSelector": {"a": "b"}}, "pod: {spec: {nodeSelector: ...}}"),
        ({"max_pod": 1}, "max_pods"),
        ({"namespace": "My Lab"}, "lower-case letters"),
        ({"pod": {"nodeSelector": {}}}, "nodeSelector"),
        ({"pod": {"spec": {"restartPolicy": "Always"}}}, "restartPolicy cannot be set"),
        ({"pod": {"spec": {"containers": [{"command": ["a"]}]}}}, "command cannot be set"),
        ({"pod": {"spec": {"containers": {"name": "a"}}}}, "a list"),
    ],
)
def test_a_bad_section_is_refused_with_its_cause(lab, section, keys, message):
    lab.spec(kubernetes=section | keys)
    assert message in lab.refusal()


def test_it_says_when_pods_will_lack_the_folder_of_the_spec(lab, section):
    lab.spec(kubernetes=section | {"volumes": [{"host": str(lab.folder / "runs")}]})
    assert "which no volume holds" in lab.onward("plan", "spec.yaml").stderr


def test_with_no_kubectl_no_trial_fails_and_the_spec_runs_here(lab, section):
    lab.spec(kubernetes=section, command=["/bin/true"])
    lab.env["PATH"] = str(lab.folder / "nothing")
    assert "--backend local" in lab.run(code=3).stderr
    assert lab.statuses() == ["pending"]
    assert "Kubernetes" not in lab.run("--backend", "local").stderr
    assert lab.statuses() == ["ok"]
