<?xml version='1.1' encoding='UTF-8'?>
<project>
  <description>Builds the site</description>
  <properties>
    <jenkins.model.BuildDiscarderProperty>
      <strategy class="hudson.tasks.LogRotator"><daysToKeep>-1</daysToKeep><numToKeep>50</numToKeep></strategy>
    </jenkins.model.BuildDiscarderProperty>
    <org.example.IdleProperty><enabled>false</enabled><level>high</level></org.example.IdleProperty>
    <hudson.model.ParametersDefinitionProperty>
      <parameterDefinitions>
        <hudson.model.StringParameterDefinition><name>TARGET</name><defaultValue>dist</defaultValue></hudson.model.StringParameterDefinition>
        <hudson.model.PasswordParameterDefinition><name>PIN</name><defaultValue>{AQAAABAAAAAQneverCopiedneverCopied=}</defaultValue></hudson.model.PasswordParameterDefinition>
      </parameterDefinitions>
    </hudson.model.ParametersDefinitionProperty>
  </properties>
  <scm class="hudson.plugins.git.GitSCM">
    <userRemoteConfigs>
      <hudson.plugins.git.UserRemoteConfig><url>https://me:neverCopied@git.example.org/site.git</url></hudson.plugins.git.UserRemoteConfig>
    </userRemoteConfigs>
    <branches><hudson.plugins.git.BranchSpec><name>*/main</name></hudson.plugins.git.BranchSpec></branches>
  </scm>
  <assignedNode>linux &amp;&amp; !arm</assignedNode>
  <authToken>neverCopied</authToken>
  <triggers>
    <hudson.triggers.SCMTrigger><spec>H/5 * * * *</spec></hudson.triggers.SCMTrigger>
  </triggers>
  <concurrentBuild>false</concurrentBuild>
  <builders>
    <hudson.tasks.Shell>
      <command>./configure&#xd;
make &quot;$TARGET&quot;</command>
    </hudson.tasks.Shell>
    <hudson.tasks.Maven><targets>clean verify</targets><mavenName>M3</mavenName><properties>a=b c</properties></hudson.tasks.Maven>
  </builders>
  <publishers>
    <hudson.tasks.ArtifactArchiver><artifacts>dist/*.tar.gz, NEWS</artifacts></hudson.tasks.ArtifactArchiver>
    <hudson.tasks.Mailer><recipients>team@example.org</recipients></hudson.tasks.Mailer>
  </publishers>
  <buildWrappers>
    <hudson.plugins.timestamper.TimestamperBuildWrapper/>
    <hudson.plugins.build__timeout.BuildTimeoutWrapper>
      <strategy class="hudson.plugins.build_timeout.impl.AbsoluteTimeOutStrategy"><timeoutMinutes>30</timeoutMinutes></strategy>
    </hudson.plugins.build__timeout.BuildTimeoutWrapper>
  </buildWrappers>
</project>
