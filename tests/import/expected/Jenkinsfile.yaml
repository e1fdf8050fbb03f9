# To do:
# - give the job its repository, as `source: {url: URL}` or with --source
# - set the secret LOGIN to the user name of Jenkins's credential "registry"
# - set the secret PASSWORD to the password of Jenkins's credential "registry"
# - add the tool Maven-3.9
# - have an agent that matches linux && !arm
# Unlike in Jenkins:
# - max_concurrent counts the builds of all branches together
# - a stash is taken with its stage's artifacts when that ends, and unstash gets all of those
# - notifications have drover's own words, and no attachments
# - the workspace is emptied before each build, and not after one
labels: linux && !arm
workspace: shared
parameters:
  PLACE: {default: staging, choices: [staging, production], description: Where it goes}
  QUICK: {default: false, choices: [true, false]}
tools: [Maven-3.9]
env:
  IMAGE: registry.example.org/shop:${BUILD_NUMBER}
keep: {builds: 20, age: 30d}
max_concurrent: 1
cron: H 2 * * 1-5
after: [base-library]
timeout: 2h
clean: true
stages:
  - name: Build
    steps:
      - sh: mvn -B package
    tests: ["**/TEST-*.xml"]
    allow_no_tests: true
    artifacts: [target/*.jar]

  - name: Test
    when: QUICK != "true" && PIPELINE_RESULT != "unstable"
    matrix: {JDK: [17, 21], DB: [pg, mysql]}
    exclude: [{JDK: 17, DB: mysql}]
    labels: ""
    image: eclipse-temurin:${JDK}
    inputs: [Build]
    steps:
      - name: Run
        folder: it
        sh: ./run --db ${DB}

  - name: Deploy
    when: (BRANCH_NAME == "main" || TAG_NAME != "" && TAG_NAME ~ "v*" && !(TAG_NAME ~ "*/*")) && PIPELINE_RESULT != "unstable"
    approval: Deploy to ${PLACE}?
    secrets: [PASSWORD, LOGIN]
    lock: deploys
    steps:
      - sh: |
          ./push "$IMAGE"
          ./deploy "$PLACE"
notify: [{on: [failure], email: [team@example.org]}]
