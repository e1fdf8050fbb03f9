package drover.maven;

import java.util.Collections;
import javax.inject.Named;
import org.apache.maven.AbstractMavenLifecycleParticipant;
import org.apache.maven.execution.MavenSession;
import org.eclipse.aether.DefaultRepositorySystemSession;
import org.eclipse.aether.repository.MirrorSelector;
import org.eclipse.aether.repository.RemoteRepository;

/** Amends the session before Maven has read any project. */
@Named("drover")
public final class SessionSetup
    extends AbstractMavenLifecycleParticipant implements MirrorSelector {
  @Override
  public void afterSessionStart(MavenSession maven) {
    if (Endpoint.URL != null
        && maven.getRepositorySession() instanceof DefaultRepositorySystemSession) {
      DefaultRepositorySystemSession session =
          (DefaultRepositorySystemSession) maven.getRepositorySession();
      session.setLocalRepositoryManager(new FilledOnDemand(session.getLocalRepositoryManager()));
      session.setMirrorSelector(this);
    }
  }

  /** No pattern in the settings can say "all but folders on this machine". */
  @Override
  public RemoteRepository getMirror(RemoteRepository repository) {
    if (repository.getProtocol().equalsIgnoreCase("file")) {
      return null;
    }
    return new RemoteRepository.Builder(Endpoint.ID, "default", Endpoint.URL)
        .setReleasePolicy(repository.getPolicy(false))
        .setSnapshotPolicy(repository.getPolicy(true))
        .setMirroredRepositories(Collections.singletonList(repository))
        .build();
  }
}
